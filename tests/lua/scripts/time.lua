-- Steering timers, clocks and saves.
local check = require("check")
local eventbus = require("eventbus")
local equal, raises = check.equal, check.raises

local Burn = eventbus.event("time.Burn", { text = "burn", by = eventbus.ENTITY })
local tests = {}

local function listen(bus)
    local heard = check.journal()
    bus:observe(eventbus.ANY, "time.Burn", function(event, address)
        heard.add(("%s%d"):format(event.text, address))
    end)
    return heard
end

function tests.sleeps_keep_time_at_any_frame_rate(bus)
    for _, rate in ipairs({ 30, 60, 144 }) do
        local frames, asleep = 0, true
        coroutine.wrap(function()
            for _ = 1, 50 do
                bus:sleep(0.11)
            end
            asleep = false
        end)()
        while asleep do
            bus:update(1 / rate)
            frames = frames + 1
        end
        assert(math.abs(frames - 5.5 * rate) <= 1, frames)
    end
end

function tests.a_timer_is_paused_and_rescheduled(bus)
    local heard = listen(bus)
    local timer = bus:enqueue_after(2, 7, Burn)
    bus:update(0.5)
    equal(timer:time_left(), 1.5)
    equal(timer:pause(true), true)
    bus:update(10)
    timer:pause(false)
    equal(timer:reschedule(0.25), true)
    heard.was("")
    bus:update(0.25)
    heard.was("burn7")
    equal(timer:time_left(), nil)
    equal(timer:reschedule(1), false)
    raises("only a timer", timer.pause, bus:observe(7, Burn, print), true)
end

function tests.a_timer_has_a_first_delay_and_a_count(bus)
    local heard = listen(bus)
    bus:enqueue_after(1, 7, Burn, nil, { first = 0, count = 3 })
    bus:update(0.01)
    heard.was("burn7")
    bus:update(10)
    heard.was("burn7 burn7")
    raises("'count' takes 1 or more", bus.enqueue_after, bus, 1, 7, Burn, nil, { count = 0 })
end

function tests.a_clock_pauses_its_timers_and_sleepers(bus)
    local heard = listen(bus)
    bus:enqueue_after(1, 7, Burn, nil, { clock = 1 })
    bus:enqueue_after(1, 8, Burn)
    coroutine.wrap(function()
        bus:sleep(1.5, { clock = 1 })
        heard.add("awake")
    end)()
    bus:set_time_scale(1, 0)
    bus:update(5)
    heard.was("burn8")
    bus:set_time_scale(1, 2)
    equal(bus:time_scale(1), 2.0)
    bus:update(0.75)
    heard.was("burn7 awake")
    raises("a clock is 0 to", bus.set_time_scale, bus, 99, 1)
end

function tests.an_observer_knows_its_timer(bus)
    local timer, firing = bus:enqueue_after(1, 7, Burn), nil
    bus:observe(7, Burn, function(event)
        firing = { eventbus.firing(event) }
    end)
    bus:update(1.25)
    assert(firing[1] == timer and firing[2] == 0.25 and firing[3] == 0)
    bus:emit(7, Burn)
    equal(firing[1], nil)
end

function tests.what_is_pending_is_listed_and_cancelled(bus)
    local timer = bus:enqueue_after(2, 7, Burn, { text = "later" })
    bus:enqueue(7, Burn)
    bus:enqueue(8, Burn)
    coroutine.wrap(bus.sleep)(bus, 1)
    equal(#bus:pending(eventbus.ANY), 3)
    local last = bus:pending(7)[2]
    assert(last.name == "time.Burn" and last.fields.text == "later" and last.address == 7)
    assert(last.time_left == 2 and last.timer == timer)
    equal(bus:cancel_at(7, Burn), 2)
    equal(#bus:pending(eventbus.ANY), 1)
end

function tests.a_save_loads_into_a_new_bus(bus)
    local long = ("x"):rep(10000)
    local id = bus:enqueue_after(2, 7, Burn, { by = 7, text = long }):id()
    bus:enqueue(8, Burn)
    bus:update(0.5, 0)
    local other = eventbus.new()
    local heard = listen(other)
    equal(other:load(bus:save(), { map = { [7] = 70 } }), true)
    equal(other:timer(id):time_left(), 1.5)
    equal(other:pending(70)[1].fields.by, 70)
    other:update(1.5)
    heard.was("burn8 " .. long .. "70")
end

function tests.a_load_leaves_sleepers_alone(bus)
    local heard = listen(bus)
    coroutine.wrap(function()
        bus:sleep(2)
        heard.add("awake")
    end)()
    local saved = bus:save()
    bus:enqueue_after(1.25, 7, Burn)
    bus:update(1)
    assert(bus:load(saved))
    bus:update(1)
    heard.was("awake")
    bus:update(5)
    heard.was("")
end

function tests.a_bad_save_is_reported_and_changes_nothing(bus)
    local timer = bus:enqueue_after(2, 7, Burn)
    local saved = bus:save()
    local loaded, why = bus:load(saved:sub(1, -9))
    equal(loaded, nil)
    check.contains(why, "short")
    equal(timer:is_active(), true)
end

function tests.a_save_refuses_a_lua_value_by_name(bus)
    local Gift = eventbus.event("time.Gift", { what = eventbus.VALUE })
    bus:enqueue(7, Gift, { what = {} })
    check.contains(raises("time.Gift", bus.save, bus), "what")
    bus:set_transient(Gift, true)
    assert(bus:load(bus:save()))
    equal(bus:has_queued(), false)
end

function tests.a_replay_plays_the_same_or_names_the_frame_that_differs()
    local Key = eventbus.event("time.Key", { name = "" })
    local function new_game(hard)
        local bus = eventbus.new()
        bus:observe(eventbus.WORLD, Key, function(key)
            coroutine.wrap(bus.sleep)(bus, 0.1)
            bus:enqueue_after(0.5, 7, Burn, { text = hard and key.name == "b" and "!" or key.name })
        end)
        return bus, listen(bus)
    end
    local bus, heard = new_game()
    bus:record({ Key })
    local parts = {}
    for _, name in ipairs({ "a", "b", "c", "d" }) do
        bus:mark_input()
        bus:emit(eventbus.WORLD, Key, name)
        bus:update(0.25)
        parts[#parts + 1] = bus:take_recording()
    end
    local hash = bus:frame_hash()
    heard.was("a7 b7 c7")
    parts[#parts + 1] = bus:stop_recording()
    raises("no script has started a recording", bus.take_recording, bus)

    local function replay(hard)
        bus, heard = new_game(hard)
        assert(bus:replay(table.concat(parts)))
        collectgarbage()
        for seconds in bus.replay_next, bus do
            bus:mark_input()
            bus:emit(eventbus.WORLD, Key, "live")
            bus:update(seconds)
        end
        equal(bus:frame_hash(), hash)
        return bus:stop_replay()
    end
    local frames, departed = replay()
    assert(frames == 4 and departed == nil)
    heard.was("a7 b7 c7")
    equal(select(2, replay(true)), 3)
    equal(bus:replay("nonsense"), nil)
end

function tests.a_bus_may_close_while_it_records_or_replays(bus)
    bus:hash_frames(true)
    bus:record({})
    bus:update(1)
    local other = eventbus.new()
    assert(other:replay(bus:take_recording()))
    equal(other:replay_next(), 1.0)
    bus:close()
    other:close()
end

return tests
