-- Delivery, errors, and how long things live.
local check = require("check")
local eventbus = require("eventbus")
local equal, raises = check.equal, check.raises

local Ping = eventbus.event("Ping", { count = { kind = "i32" } })
local tests = {}

function tests.options_decide_who_hears_and_when(bus)
    local heard = check.journal()
    bus:observe(7, Ping, heard.adder("plain"))
    bus:observe(7, Ping, heard.adder("first"), { priority = 1, once = true })
    bus:observe(7, Ping, heard.adder("owned"), { owner = 9 })
    bus:observe(7, Ping, heard.adder("hud"), { id = "hud" })
    raises("the id 'hud' is taken", bus.observe, bus, 7, Ping, print, { id = "hud" })
    equal(bus:emit(7, Ping), false)
    heard.was("first plain owned hud")
    bus:despawn(9)
    equal(bus:stop_observing(7, Ping, "hud"), 1)
    bus:emit(7, Ping)
    bus:emit(eventbus.WORLD, Ping)
    heard.was("plain")
end

function tests.removal_by_function_takes_every_registration_there(bus)
    local heard = check.journal()
    local hear = heard.adder("heard")
    for _, address in ipairs({ 7, 7, 8 }) do
        bus:observe(address, Ping, hear)
    end
    bus:observe(7, "Other", hear)
    equal(bus:stop_observing(7, Ping, hear), 2)
    equal(bus:has_observers(7, Ping), false)
    equal(bus:has_observers(7, "Other"), true)
    bus:emit(8, Ping)
    heard.was("heard")
end

function tests.a_muted_observer_keeps_its_place(bus)
    local heard = check.journal()
    local first = bus:observe(7, Ping, heard.adder("first"), { once = true })
    bus:observe(7, Ping, heard.adder("second"))
    equal(first:mute(true), true)
    bus:emit(7, Ping)
    first:mute(false)
    bus:emit(7, Ping)
    heard.was("second first second")
    equal(first:mute(true), false)
    raises("only an observer", first.mute, bus:watch(print, print), true)
end

function tests.a_permanent_address_outlasts_the_entities(bus)
    local heard = check.journal()
    bus:set_permanent(500, true)
    for address = 1, 500 do
        bus:observe(address, Ping, heard.add)
    end
    bus:clear_entities()
    bus:trim()
    equal(bus:has_observers(499, Ping), false)
    equal(bus:is_dead(500), false)
    equal(bus:stop_observing(500, Ping, heard.add), 1)
end

function tests.a_dropped_handle_cancels_nothing(bus)
    bus:observe(7, Ping, print)
    collectgarbage()
    equal(bus:has_observers(7, Ping), true)
end

function tests.an_event_bubbles_until_it_is_stopped()
    local parents = { [3] = 2, [2] = 1 }
    local bus = eventbus.new({ parents = parents })
    local heard = check.journal()
    for address = 0, 3 do
        bus:observe(address, Ping, function(event, here, target)
            heard.add(here .. "<" .. target)
            event.count = event.count + 1
        end)
    end
    local ping = {}
    equal(bus:bubble(3, Ping, ping), false)
    equal(ping.count, 4)
    heard.was("3<3 2<3 1<3 0<3")
    bus:observe(2, Ping, eventbus.stop_bubbling, { priority = 1 })
    equal(bus:bubble(3, Ping), true)
    heard.was("3<3 2<3")
    bus:observe(3, Ping, eventbus.stop, { priority = 1 })
    equal(bus:emit(3, Ping), true)
    heard.was("")
    parents[1] = 3
    raises("its own ancestor", bus.bubble, bus, 3, Ping)
end

function tests.a_timer_gives_an_entity_a_time_to_live(bus)
    local heard = check.journal()
    bus:observe(7, eventbus.on_despawn, heard.adder("gone"))
    bus:enqueue_after(3, 7, eventbus.despawn_due)
    bus:update(2)
    heard.was("")
    bus:update(2)
    heard.was("gone")
end

function tests.a_despawn_is_announced_and_takes_the_observers(bus)
    local heard = check.journal()
    for _, name in ipairs({ eventbus.on_spawn, eventbus.on_despawn }) do
        bus:observe(eventbus.WORLD, name, function(event)
            heard.add(("%s %d"):format(tostring(event), event.entity))
        end)
    end
    bus:observe(7, Ping, heard.adder("ping"))
    bus:spawn(7)
    bus:enqueue(7, Ping)
    bus:despawn(7)
    bus:update(0)
    heard.was("eb.on_spawn 7 eb.on_despawn 7")
    raises("not an entity", bus.despawn, bus, eventbus.WORLD)
end

function tests.an_error_ends_the_delivery_and_reaches_the_emitter(bus)
    local heard = check.journal()
    local function explode()
        error("boom")
    end
    local failing = bus:observe(7, Ping, function()
        explode()
    end)
    bus:observe(7, Ping, heard.adder("later"))
    bus:observe(8, Ping, function()
        bus:emit(7, Ping)
    end)
    local message = raises("boom", bus.emit, bus, 8, Ping)
    check.contains(message, "'explode'")
    equal(select(2, message:gsub("stack traceback", "")), 1)
    heard.was("")
    failing:cancel()
    bus:emit(8, Ping)
    heard.was("later")
end

function tests.an_error_object_arrives_as_it_is(bus)
    for _, object in ipairs({ {}, 42, false }) do
        bus:observe(7, Ping, function()
            error(object, 0)
        end, { once = true })
        equal(select(2, pcall(bus.emit, bus, 7, Ping)), object)
    end
end

function tests.a_runaway_chain_ends_in_an_error(bus)
    local shallow = eventbus.new({ max_depth = 8 })
    for _, victim in ipairs({ bus, shallow }) do
        for _ = 1, 2 do
            victim:observe(7, Ping, function()
                victim:emit(7, Ping)
            end)
        end
        raises("nested too deep", victim.emit, victim, 7, Ping)
        victim:clear()
        victim:observe(7, Ping, eventbus.stop)
        equal(victim:emit(7, Ping), true)
    end
end

function tests.a_runaway_chain_ends_though_its_errors_are_swallowed(bus)
    local function resume(body)
        coroutine.resume(coroutine.create(body))
    end
    for _, protect in ipairs({ pcall, resume }) do
        local calls = 0
        for _ = 1, 2 do
            bus:observe(7, Ping, function()
                calls = calls + 1
                if calls < 20000 then
                    protect(function()
                        bus:emit(7, Ping)
                    end)
                end
            end)
        end
        bus:emit(7, Ping)
        assert(calls > 20 and calls < 5000, calls)
        bus:clear()
    end
end

function tests.a_despawn_event_fetches_components()
    local bus = eventbus.new({
        get_component = function(entity, component)
            return component[entity]
        end,
    })
    local names, heard = { [7] = "ogre" }, check.journal()
    local function announce(event)
        heard.add(event:get(names))
    end
    bus:observe(eventbus.WORLD, eventbus.on_despawn, announce)
    bus:despawn(7)
    bus:despawn(8)
    heard.was("ogre nil")
    local bare = eventbus.new()
    bare:observe(7, eventbus.on_despawn, announce)
    raises("this bus has no components", bare.despawn, bare, 7)
end

function tests.a_late_despawn_takes_its_turn_in_the_queue(bus)
    local heard = check.journal()
    bus:observe(7, Ping, heard.adder("ping"))
    bus:observe(7, eventbus.on_despawn, heard.adder("gone"))
    bus:enqueue(7, Ping)
    bus:despawn_later(7)
    bus:enqueue(7, Ping)
    heard.was("")
    bus:dispatch_queued()
    heard.was("ping gone")
end

function tests.an_observer_cannot_yield_or_close_its_bus(bus)
    bus:observe(7, Ping, coroutine.yield)
    raises("yield across", coroutine.wrap(bus.emit), bus, 7, Ping)
    bus:observe(8, Ping, function()
        bus:close()
    end)
    raises("not while a callback is running", bus.emit, bus, 8, Ping)
    bus:close()
    raises("the bus is closed", bus.emit, bus, 7, Ping)
end

function tests.every_removal_releases_the_function(bus)
    local removals = {
        function(handle) handle:cancel() end,
        function() bus:emit(7, Ping) end,
        function() bus:stop_observing(7, Ping, "id") end,
        function() bus:despawn(7) end,
        function() bus:drop_owned(9) end,
        function() bus:clear_observers(7) end,
        function() bus:clear_entities() end,
        function() bus:clear() end,
        function() bus:close() end,
    }
    for _, remove in ipairs(removals) do
        local handle
        local is_collected = check.track(function(callback)
            handle = bus:observe(7, Ping, callback, { id = "id", owner = 9, once = true })
        end)
        equal(is_collected(), false)
        remove(handle)
        equal(is_collected(), true)
    end
end

function tests.a_bus_that_its_callbacks_capture_is_collected()
    local is_collected = check.track(function(callback)
        local bus = eventbus.new()
        local function capture()
            return bus, callback
        end
        bus:observe(7, Ping, capture)
        bus:watch(capture, capture)
        coroutine.wrap(bus.sleep)(bus, 1)
    end)
    equal(is_collected(), true)
end

function tests.memory_stays_flat_while_entities_come_and_go(bus)
    local function churn(first)
        for entity = first, first + 1000 do
            bus:observe(entity, Ping, error)
            pcall(bus.emit, bus, entity, Ping)
            bus:despawn(entity)
        end
        collectgarbage()
        return collectgarbage("count")
    end
    local warm = churn(1)
    assert(churn(10000) < warm + 4)
end

-- The collector runs at nearly every allocation, so each step of a call meets the finalizer.
function tests.a_finalizer_may_close_the_bus_at_any_moment()
    collectgarbage(check.on_luajit and "setpause" or "generational", 1, 100)
    collectgarbage()
    local interrupted = 0
    for patience = 1, 60 do
        local bus = eventbus.new()
        local function arm(left)
            check.on_collection(function()
                if left > 1 then
                    arm(left - 1)
                else
                    pcall(bus.close, bus)
                end
            end)
        end
        arm(patience)
        local done, message = pcall(function()
            for round = 1, 20 do
                local long = ("n"):rep(400)
                local Type = eventbus.event("T" .. round, { [long] = long, [long .. 2] = long })
                bus:observe(7, Type, eventbus.copy)
                bus:deliver(7, Type, {})
                bus:enqueue_after(0, 7, Type)
                bus:update(0)
            end
        end)
        if not done then
            check.contains(message, "the bus is closed")
            interrupted = interrupted + 1
        end
    end
    collectgarbage(check.on_luajit and "setpause" or "incremental", 200)
    -- A finalizer that is left would outlast the module when the state closes.
    for _ = 1, 61 do
        collectgarbage()
    end
    assert(interrupted > 0)
end

return tests
