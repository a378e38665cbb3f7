-- The queue, timers, watchers and waiting coroutines.
local check = require("check")
local eventbus = require("eventbus")
local equal, raises = check.equal, check.raises

local Said = eventbus.event("Said", { text = "" })
local tests = {}

local function listen(bus)
    local heard = check.journal()
    bus:observe(eventbus.ANY, Said, function(event)
        heard.add(event.text)
    end)
    return heard
end

local function start(body)
    local thread = coroutine.create(body)
    assert(coroutine.resume(thread))
    return thread
end

function tests.the_queue_keeps_its_order_and_its_budget(bus)
    local heard = listen(bus)
    bus:enqueue_latest(7, Said, { text = "old" })
    bus:enqueue(7, Said, { text = "second" })
    bus:enqueue_latest(7, Said, { text = "new" })
    bus:dispatch_queued(1)
    heard.was("new")
    equal(bus:has_queued(), true)
    bus:update(0, 0)
    heard.was("")
    bus:dispatch_queued()
    heard.was("second")
    equal(bus:has_queued(), false)
end

function tests.a_timer_fires_until_it_is_cancelled(bus)
    local heard = listen(bus)
    local tick = bus:enqueue_after(1, 7, Said, { text = "tick" }, { repeating = true })
    bus:enqueue_after(1.5, 7, Said, { text = "once" })
    bus:enqueue_after(1, 7, Said, { text = "orphan" }, { owner = 9 })
    bus:despawn(9)
    bus:update(2)
    heard.was("tick once tick")
    equal(tick:cancel(), true)
    bus:update(2)
    heard.was("")
    raises("a time must be 0 to", bus.update, bus, -1)
    raises("a time must be 0 to", bus.enqueue_after, bus, 0 / 0, 7, Said)
end

function tests.a_watcher_fires_when_its_predicate_turns_true(bus)
    local heard = check.journal()
    local zeki = { x = 0 }
    local function arrived()
        return zeki.x < -90
    end
    local once = bus:watch(arrived, heard.adder("once"))
    bus:watch(arrived, heard.adder("each"), { repeating = true })
    for _, x in ipairs({ -50, -100, -100, 0, -100 }) do
        zeki.x = x
        bus:update(1 / 60)
    end
    heard.was("once each each")
    equal(once:is_active(), false)
end

function tests.an_update_finishes_before_it_raises(bus)
    local heard = listen(bus)
    local failing = bus:watch(function()
        error("in the predicate")
    end, print)
    bus:enqueue(7, Said, { text = "still" })
    raises("in the predicate", bus.update, bus, 0)
    heard.was("still")
    failing:cancel()
    bus:update(0)
end

function tests.a_coroutine_waits_for_times_and_events(bus)
    local heard = check.journal()
    local thread = start(function()
        equal(bus:sleep(1), true)
        heard.add("awake")
        local said, target = bus:wait(eventbus.ANY, Said)
        bus:sleep(1)
        heard.add(said.text .. target)
    end)
    bus:emit(7, Said, { text = "early" })
    bus:update(0.5)
    heard.was("")
    bus:update(0.5)
    heard.was("awake")
    bus:emit(7, Said, { text = "kept" })
    bus:update(1)
    heard.was("kept7")
    equal(coroutine.status(thread), "dead")
end

function tests.a_wait_ends_once_whichever_comes_first(bus)
    local heard = check.journal()
    for address = 7, 8 do
        start(function()
            local said, why = bus:wait(address, Said, { timeout = 1 })
            heard.add(said and said.text or why)
            coroutine.yield()
            heard.add("woken twice")
        end)
    end
    bus:enqueue(7, Said, { text = "in time" })
    bus:update(1)
    bus:emit(8, Said)
    bus:update(1)
    heard.was("in time timeout")
end

function tests.a_wait_goes_with_its_coroutine_or_its_entity(bus)
    local function wait()
        return bus:wait(7, Said)
    end
    equal(select(3, coroutine.resume(start(wait))), "interrupted")
    equal(bus:has_observers(7, Said), false)

    local is_collected = check.track(function(callback)
        start(function()
            bus:sleep(1, { owner = 9 })
            callback()
        end)
    end)
    equal(is_collected(), false)
    bus:despawn(9)
    equal(is_collected(), true)
end

function tests.a_woken_coroutines_error_reaches_the_waker(bus)
    start(function()
        bus:wait(7, Said)
        error("after waking")
    end)
    check.contains(raises("after waking", bus.emit, bus, 7, Said), "stack traceback")
end

function tests.an_async_observer_waits_and_keeps_reading_its_event(bus)
    local heard = check.journal()
    local function speak(event, address)
        event.text = event.text .. "!"
        bus:sleep(1)
        heard.add(event.text .. address .. eventbus.copy(event).text)
        raises("can only be read", eventbus.stop, event)
        bus:emit(8, Said, event)
    end
    bus:observe(7, Said, speak, { async = true })
    bus:observe(8, Said, function(event)
        heard.add(event.text)
    end)
    local said = { text = "a" }
    bus:deliver(7, Said, said)
    equal(said.text, "a!")
    bus:emit(7, Said, { text = "b" })
    heard.was("")
    bus:update(1)
    heard.was("a!7a! a! b!7b! b!")
    equal(bus:stop_observing(7, Said, speak), 1)
end

function tests.an_async_callback_fails_as_any_other(bus)
    bus:observe(7, Said, function(event)
        assert(event.text ~= "now", "at once")
        bus:sleep(1)
        error("later")
    end, { async = true })
    raises("at once", bus.emit, bus, 7, Said, { text = "now" })
    bus:emit(7, Said)
    raises("later", bus.update, bus, 1)
end

function tests.an_async_watcher_waits(bus)
    local heard = check.journal()
    bus:watch(os.clock, function()
        heard.add(bus:wait(7, Said).text)
    end, { async = true })
    bus:update(0)
    bus:emit(7, Said, { text = "go" })
    heard.was("go")
end

function tests.a_finalizer_may_start_a_coroutine_that_waits(bus)
    local heard = check.journal()
    check.on_collection(function()
        start(function()
            heard.add(bus:wait(7, Said).text)
        end)
    end)
    collectgarbage()
    bus:emit(7, Said, { text = "woken" })
    heard.was("woken")
end

function tests.only_a_coroutine_waits(bus)
    raises("only a coroutine can wait", bus.sleep, bus, 1)
    bus:observe(7, Said, function()
        bus:wait(8, Said)
    end)
    raises("only a coroutine can wait", coroutine.wrap(bus.emit), bus, 7, Said)
end

return tests
