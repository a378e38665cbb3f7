-- The script of engine.c. Run another with `examples/run lua FILE`.
local eventbus = require("eventbus")

---@type eventbus.Bus, eventbus.Address
local bus, hero = ...

---@param text string
local function say(text)
    bus:emit(eventbus.WORLD, "game.Dialog", { text = text })
end

-- A charm halves fire damage before the engine applies it.
local taken = 0
bus:observe(hero, "game.Damaged", function(event)
    if event.source == "fire" then
        event.amount = event.amount / 2
    end
    taken = taken + event.amount
end, { priority = 1 })

bus:watch(function()
    return taken > 20
end, function()
    say("I should rest.")
end, { owner = hero })

-- A scene reads from top to bottom, because its coroutine waits on the bus.
coroutine.wrap(function()
    local hit = assert(bus:wait(hero, "game.Damaged"))
    bus:sleep(0.5)
    say(("Was that %s?"):format(hit.source))
    bus:wait(hero, eventbus.on_despawn)
    say("The end.")
end)()
