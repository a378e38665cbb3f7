-- The rules. Nothing here knows of LÖVE.
local eventbus = require("eventbus")

local Key = eventbus.event("vault.Key", { key = "" })
local Said = eventbus.event("vault.Said", { text = "" })
local Tick = eventbus.event("vault.Tick")

local map = {
    "#############",
    "#@.c..#..c..#",
    "#.###.#.....#",
    "#.p.c.g....x#",
    "#.#####.....#",
    "#..b..*#.c..#",
    "#############",
}

-- What each letter places, and the wire that says what stepping on it does.
local legend = {
    ["@"] = { name = "Hero" },
    b = { name = "Bat" },
    g = { name = "Gate", solid = true },
    c = { name = "Coin", wire = { action = "vault.collect", arg = "10" } },
    ["*"] = { name = "Gem", wire = { action = "vault.collect", params = { worth = 50 } } },
    p = { name = "Plate", wire = { action = "vault.open", target = "Gate", once = true } },
    x = { name = "Exit", wire = { action = "vault.leave" } },
}

local steps = { left = { -1, 0 }, right = { 1, 0 }, up = { 0, -1 }, down = { 0, 1 } }

---@param bus eventbus.Bus
return function(bus)
    local game = { map = map, things = {}, score = 0, seconds = 0, text = "" }
    local things = game.things
    local wires = bus:wires({
        name_of = function(entity)
            return things[entity].name
        end,
    })

    local function say(text)
        game.text = text
        bus:enqueue(eventbus.WORLD, Said, text)
    end

    wires:action("vault.collect", {
        params = { { name = "worth", type = "number", required = true } },
        run = function(ctx)
            game.score = game.score + ctx.params.worth
            bus:despawn(ctx.entity)
        end,
    })
    wires:action("vault.open", {
        async = true,
        run = function(ctx)
            say("Something rumbles.")
            bus:sleep(1, { owner = ctx.entity })
            things[ctx.entity].solid = false
            say("The gate is open.")
        end,
    })
    wires:action("vault.leave", function()
        bus:clear_entities()
        say(("You got out with %d gold."):format(game.score))
    end)

    local last = 0
    for y, line in ipairs(map) do
        for x, letter in line:gmatch("()([^#.])") do
            local kind = legend[letter]
            last = last + 1
            things[last] = { name = kind.name, solid = kind.solid, x = x, y = y }
            wires:track(last)
            if kind.wire then
                kind.wire.event = "trigger_enter"
                wires:add(last, kind.wire)
            end
        end
    end
    bus:observe(eventbus.WORLD, eventbus.on_despawn, function(event)
        things[event.entity] = nil
    end)

    local hero, bat = wires:find(eventbus.WORLD, "Hero"), wires:find(eventbus.WORLD, "Bat")

    -- Moves an entity if the way is free, and tells what it steps on.
    local function move(mover, dx, dy)
        local x, y = things[mover].x + dx, things[mover].y + dy
        local met = {}
        for entity, thing in pairs(things) do
            if thing.x == x and thing.y == y then
                if thing.solid then
                    return false
                end
                met[#met + 1] = entity
            end
        end
        if map[y]:sub(x, x) == "#" then
            return false
        end
        things[mover].x, things[mover].y = x, y
        for _, entity in ipairs(met) do
            if mover == hero or entity == hero then
                bus:emit(mover == hero and entity or mover, "trigger_enter", { other = hero })
            end
        end
        return true
    end

    bus:observe(eventbus.WORLD, Key, function(event)
        local step = steps[event.key]
        if step then
            move(hero, step[1], step[2])
        end
    end, { owner = hero })

    local heading = 1
    bus:enqueue_after(0.4, bat, Tick, nil, { repeating = true })
    bus:observe(bat, Tick, function()
        heading = move(bat, heading, 0) and heading or -heading
    end)
    bus:observe(bat, "trigger_enter", function()
        game.score = math.max(0, game.score - 20)
        say("The bat snatches some gold!")
    end)

    bus:enqueue_after(1, hero, Tick, nil, { repeating = true })
    bus:observe(hero, Tick, function()
        game.seconds = game.seconds + 1
    end)

    wires:play(true)
    say("Find the way out.")
    return game
end
