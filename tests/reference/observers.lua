-- An entity system's events, as in Tecs.
local eventbus = require("eventbus")
local heard = require("check").journal()
local WORLD = eventbus.WORLD

local Position = { [4] = { x = 10, y = 20 } }
local world = eventbus.new({ get_component = function(entity, store) return store[entity] end })

-- Every despawn, with a last look at a component.
world:observe(WORLD, eventbus.on_despawn, function(event)
    local at = event:get(Position)
    if at then
        heard.add(("smoke@%d,%d"):format(at.x, at.y))
    end
end, { id = "smoke" })
world:despawn(4)
world:despawn(5)
heard.was("smoke@10,20")

-- A declaration, with a name for tools and a default.
local Wounded = eventbus.event("game.Wounded", { { "depth", eventbus.I32 }, { "cause", "fall" } })

-- An event of the world's.
local Paused, on_paused = eventbus.event("game.Paused"), heard.adder("paused")
world:observe(WORLD, Paused, on_paused)
world:emit(WORLD, Paused)
heard.was("paused")

-- An entity's, with its fields by name or by position.
local knight = 1
world:observe(knight, Wounded, function(event)
    heard.add(event.depth .. event.cause)
end)
world:emit(knight, Wounded, { depth = 8 })
world:emit(knight, Wounded, 8, "arrow")
heard.was("8fall 8arrow")

-- Removal by id, and by function.
world:observe(WORLD, Paused, on_paused, { id = "menu" })
assert(world:stop_observing(WORLD, Paused, "menu") == 1)
assert(world:stop_observing(WORLD, Paused, on_paused) == 1)

-- The caller's own instance keeps what observers write.
world:observe(knight, Wounded, function(event) event.depth = event.depth - 1 end)
local wound = { depth = 6 }
world:deliver(knight, Wounded, wound)
assert(wound.depth == 5)
