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

return tests
