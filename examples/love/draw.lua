-- Draws the game's state.
local graphics = love.graphics
local TILE = 60

local function disc(red, green, blue, radius, corners)
    return function()
        graphics.setColor(red, green, blue)
        graphics.circle("fill", 0, 0, radius, corners)
    end
end

local looks = {
    Hero = disc(0.4, 0.8, 1, 20),
    Coin = disc(1, 0.8, 0.2, 9),
    Gem = disc(1, 0.4, 0.7, 16, 4),
    Plate = disc(0.5, 0.55, 0.5, 24, 8),
    Exit = disc(0.3, 0.9, 0.4, 26, 6),
    Bat = function()
        graphics.setColor(0.7, 0.4, 1)
        graphics.polygon("fill", 0, 0, -24, -12, -12, 12)
        graphics.polygon("fill", 0, 0, 24, -12, 12, 12)
    end,
    Gate = function(gate)
        graphics.setColor(0.9, 0.5, 0.2)
        for x = -22, 22, 13 do
            graphics.rectangle("fill", x, -TILE / 2, 5, gate.solid and TILE or 8)
        end
    end,
}

local function draw_thing(thing)
    graphics.push()
    graphics.translate((thing.x - 0.5) * TILE, (thing.y - 0.5) * TILE)
    looks[thing.name](thing)
    graphics.pop()
end

local font

return function(game)
    graphics.clear(0.08, 0.08, 0.12)
    graphics.setColor(0.22, 0.24, 0.32)
    for y, line in ipairs(game.map) do
        for x in line:gmatch("()#") do
            graphics.rectangle("fill", (x - 1) * TILE + 1, (y - 1) * TILE + 1, TILE - 2, TILE - 2)
        end
    end
    for _, on_top in ipairs({ false, true }) do
        for _, thing in pairs(game.things) do
            if (thing.name == "Hero") == on_top then
                draw_thing(thing)
            end
        end
    end

    font = font or graphics.newFont(17)
    local top, width = #game.map * TILE + 6, graphics.getWidth() - 24
    local status = ("%d gold, %d s"):format(game.score, game.seconds)
    graphics.setColor(1, 1, 1)
    graphics.print(game.text, font, 12, top)
    graphics.printf(status, font, 12, top, width, "right")
    graphics.setColor(0.6, 0.6, 0.7)
    graphics.print("Arrows move, R restarts, Esc quits", font, 12, top + 26)
end
