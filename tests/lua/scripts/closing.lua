-- To-be-closed variables, which LuaJIT does not have.
local check = require("check")
local eventbus = require("eventbus")
local equal, raises = check.equal, check.raises

local Ping = eventbus.event("Ping")
local tests = {}

-- Starts a coroutine that calls `wait` inside the scope of a variable that `on_close` closes.
local function start(on_close, wait, ...)
    local thread = coroutine.create(function(...)
        local _ <close> = setmetatable({}, { __close = on_close })
        wait(...)
        error("after waking")
    end)
    assert(coroutine.resume(thread, ...))
    return thread
end

function tests.a_handle_and_a_bus_close(bus)
    local kept, other
    do
        local handle <close> = bus:observe(7, Ping, print)
        local own <close> = eventbus.new()
        kept, other = handle, own
        equal(handle:is_active(), true)
    end
    equal(kept:is_active(), false)
    equal(kept:cancel(), false)
    raises("the bus is closed", other.update, other, 0)
end

function tests.a_wait_goes_with_its_coroutine(bus)
    local heard = check.journal()
    coroutine.close(start(heard.adder("closed"), bus.wait, bus, 7, Ping))
    heard.was("closed")
    equal(bus:has_observers(7, Ping), false)
end

function tests.a_woken_coroutine_that_fails_is_closed(bus)
    local heard = check.journal()
    start(heard.adder("closed"), bus.wait, bus, 7, Ping)
    raises("after waking", bus.emit, bus, 7, Ping)
    heard.was("closed")
end

function tests.a_coroutine_that_nothing_can_wake_is_closed()
    local endings = {
        function(bus) bus:despawn(9) end,
        function(bus) bus:drop_owned(9) end,
        function(bus) bus:clear_entities() end,
        function(bus) bus:clear() end,
        function(bus) bus:close() end,
    }
    for _, finish in ipairs(endings) do
        local bus, heard = eventbus.new(), check.journal()
        local closed = heard.adder("closed")
        local threads = {
            start(closed, bus.sleep, bus, 5, { owner = 9 }),
            start(closed, bus.wait, bus, 7, Ping, { owner = 9, timeout = 5 }),
        }
        finish(bus)
        heard.was("closed closed")
        equal(coroutine.status(threads[1]) .. coroutine.status(threads[2]), "deaddead")
    end
end

function tests.a_wait_at_a_despawned_entity_is_closed_unless_it_can_time_out(bus)
    local heard = check.journal()
    start(function()
        bus:emit(8, Ping)
    end, bus.wait, bus, 7, Ping)
    start(heard.adder("timed"), bus.wait, bus, 7, Ping, { timeout = 1 })
    bus:observe(8, Ping, heard.adder("untimed"))
    bus:despawn(7)
    heard.was("untimed")
    raises("after waking", bus.update, bus, 1)
    heard.was("timed")
end

return tests
