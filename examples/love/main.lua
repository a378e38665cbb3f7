-- A small game for LÖVE: `examples/run love`. This file gives the bus its input and its time.
local eventbus = require("eventbus")
local draw = require("draw")
local new_game = require("game")

local bus, game

local function start()
    if bus then
        bus:close()
    end
    bus = eventbus.new()
    game = new_game(bus)
    bus:observe(eventbus.WORLD, "vault.Said", function(said)
        print(said.text)
    end)
end

function love.load()
    io.stdout:setvbuf("line")
    love.keyboard.setKeyRepeat(true)
    start()
end

function love.keypressed(key)
    if key == "escape" then
        love.event.quit()
    elseif key == "r" then
        start()
    else
        bus:enqueue(eventbus.WORLD, "vault.Key", key)
    end
end

function love.update(seconds)
    bus:update(seconds)
end

function love.draw()
    draw(game)
end
