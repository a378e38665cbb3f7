-- Calls the module at random, rightly and wrongly, also from callbacks and finalizers. Under the
-- sanitizers this finds what no tidy script would.
local check = require("check")
local eventbus = require("eventbus")

local tests = {}

local function play(seed, steps)
    local state = seed
    local function roll(sides)
        state = state * 48271 % 2147483647
        return math.floor(state % sides) + 1
    end
    local function any(list)
        return list[roll(#list)]
    end

    local types = {
        eventbus.event("monkey.Plain", { n = 0, text = "t", at = eventbus.VEC3 }),
        eventbus.event("monkey.Boxed", { n = eventbus.VALUE, text = "t" }),
        "monkey.Plain", "monkey.Loose", eventbus.on_despawn,
    }
    local columns = { { "n", eventbus.ENTITY }, { "text", eventbus.STRING } }
    local bus, kept, depth, succeeded = eventbus.new(), { false }, 0, 0
    local step

    local function keep(...)
        for i = 1, select("#", ...) do
            local value = select(i, ...)
            if type(value) == "userdata" or type(value) == "table" then
                kept[roll(math.min(#kept + 1, 12))] = value
            end
        end
    end
    local function callback(event)
        keep(event)
        if type(event) == "userdata" and roll(2) == 1 then
            event.n, event.text = roll(9), ("w"):rep(roll(60))
        end
        step()
        return roll(3)
    end
    local function address()
        return any({ 1, 2, 3, eventbus.WORLD, eventbus.ANY, check.wide(0x40000000, 1) })
    end
    local function fields()
        return roll(6) == 1 and any(kept) or { n = roll(3), text = ("s"):rep(roll(60)) }
    end
    local function options()
        local flag = any({ "once", "async", "catch_up" })
        return any({ {}, { owner = roll(3) }, { [flag] = true } })
    end

    local moves = {
        function() return bus:observe(address(), any(types), callback, options()) end,
        function() return bus:watch(callback, callback, options()) end,
        function()
            local send = any({ "emit", "deliver", "bubble", "enqueue", "enqueue_latest", "retain" })
            return bus[send](bus, address(), any(types), fields())
        end,
        function() return bus:emit_named(address(), any(types), fields()) end,
        function() return bus:enqueue_many({ 1, 2 }, any(types), { fields(), fields() }) end,
        function()
            return bus:enqueue_after(0.5, address(), any(types), fields(), { count = 2 })
        end,
        function() return bus:update(0.25) end,
        function() return bus:reader(any(types)), bus:retained(address(), any(types)) end,
        function() return bus:pending(eventbus.ANY), bus:load(bus:save()) end,
        function()
            local remove = any({ "despawn", "despawn_later", "drop_owned", "clear_observers" })
            return bus[remove](bus, address())
        end,
        function()
            coroutine.wrap(function()
                bus:wait(address(), any(types), { timeout = 0.5, owner = roll(3) })
                step()
                bus:sleep(0.25)
            end)()
        end,
        function()
            local wires = bus:wires({ name_of = callback })
            wires:action("act", { run = callback, async = roll(2) == 1 })
            wires:condition("may", callback)
            wires:play(true)
            wires:set(roll(3), { { event = tostring(any(types)), action = "act", guard = "may" } })
            return wires, wires:blackboard(roll(3))
        end,
        function()
            local server, client = bus:server({ import_entity = callback }), bus:client()
            local rows = server:table("monkey.Row", eventbus.TO_SERVER, columns, { events = true })
            local outbox = client:table("monkey.Row", eventbus.TO_SERVER, columns)
            keep(server, client, rows.text)
            client:connect(server)
            client:flush()
            server:advance(0)
            client:advance(0)
            outbox:push(roll(3), "row")
            client:flush()
            server:advance(0)
            any({ server, client }):close()
        end,
        function()
            check.on_collection(step)
            collectgarbage("step")
        end,
        function()
            local object = any(kept)
            return object[1], object.n, object.text
        end,
        -- Any method of anything, with any arguments, but none that would open a socket.
        function()
            local object, names = roll(3) == 1 and bus or any(kept), {}
            for name in pairs(debug.getmetatable(object).__index) do
                names[#names + 1] = name ~= "listen" and name ~= "connect" and name or nil
            end
            table.sort(names)
            local values = { address(), any(types), fields(), callback, true, any(kept), 0.5, "x" }
            values = { any(values), any(values), any(values) }
            return object[any(names)](object, check.unpack(values, 1, roll(4) - 1))
        end,
    }

    function step()
        if depth < 3 and steps > 0 then
            depth, steps = depth + 1, steps - 1
            local results = { pcall(any(moves)) }
            succeeded = succeeded + (results[1] and 1 or 0)
            keep(results[2], results[3], results[4])
            depth = depth - 1
        end
    end
    while steps > 0 do
        step()
        if roll(150) == 1 or not pcall(bus.has_queued, bus) then
            bus = eventbus.new({ parents = { [3] = 2, [2] = 1 } })
        end
    end
    collectgarbage()
    return succeeded
end

function tests.nothing_that_a_script_does_corrupts_memory()
    for seed = 1, 3 do
        assert(play(seed, 2000) > 500)
    end
end

return tests
