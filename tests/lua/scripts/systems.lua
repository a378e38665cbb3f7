-- Readers, bulk sends and retained events.
local check = require("check")
local eventbus = require("eventbus")
local equal, raises = check.equal, check.raises

local Hit = eventbus.event("systems.Hit", { amount = eventbus.I32, by = "nobody" })
local Gift = eventbus.event("systems.Gift", { what = eventbus.VALUE, count = 1 })
local tests = {}

local function read(reader)
    local count, hits, targets = reader:read()
    local lines = {}
    for i = 1, count do
        lines[i] = ("%d:%d:%s"):format(targets[i], hits.amount[i], hits.by[i])
    end
    return table.concat(lines, " ")
end

function tests.a_reader_gets_each_event_once_as_observers_left_it(bus)
    local reader = bus:reader(Hit)
    bus:observe(7, Hit, function(event)
        event.by = event.by:upper()
    end)
    bus:observe(8, Hit, eventbus.stop)
    for address = 7, 9 do
        bus:emit(address, Hit, { amount = address * 2 })
    end
    collectgarbage()
    equal(read(reader), "7:14:NOBODY 9:18:nobody")
    equal(read(reader), "")
    reader:close()
    raises("the reader is closed", read, reader)
end

function tests.a_reader_is_bounded_and_goes_with_its_bus_or_its_last_use(bus)
    local reader = bus:reader(Hit, { limit = 1 })
    bus:emit(7, Hit)
    bus:emit(7, Hit)
    local count, hits, _, dropped = reader:read()
    assert(count == 1 and dropped == 1)
    bus:reader(Gift)
    collectgarbage()
    collectgarbage()
    equal(bus:has_observers(7, Gift), false)
    bus:close()
    raises("the reader is closed", function()
        return hits.amount[1]
    end)
end

function tests.many_are_queued_or_none(bus)
    local reader = bus:reader(Hit)
    bus:enqueue_many({ 7, 8 }, Hit, { { amount = 1 }, { by = "ogre" } })
    bus:enqueue_many(nil, Hit, { {} })
    raises("Hit.amount takes i32", bus.enqueue_many, bus, nil, Hit, { {}, { amount = 0.5 } })
    raises("1 targets for 2 events", bus.enqueue_many, bus, { 7 }, Hit, { {}, {} })
    bus:update(0)
    equal(read(reader), "7:1:nobody 8:0:ogre 0:0:nobody")
end

function tests.lua_values_pass_through_all_of_them(bus)
    local reader = bus:reader(Gift)
    local is_collected = check.track(function(value)
        local gift = { what = value }
        pcall(bus.enqueue_many, bus, nil, Gift, { gift, { count = "bad" } })
        bus:enqueue_many(nil, Gift, { gift })
        bus:retain(7, Gift, gift)
        bus:update(0)
        local count, gifts = reader:read()
        assert(count == 2 and gifts.what[2] == value and bus:retained(7, Gift).what == value)
    end)
    reader:read()
    equal(is_collected(), false)
    bus:drop_retained(7, Gift)
    equal(is_collected(), true)
end

function tests.a_late_observer_catches_up(bus)
    local heard = check.journal()
    local function hear(event)
        heard.add(event.amount)
        event.amount = 0
    end
    equal(bus:retained(7, Hit), nil)
    bus:retain(7, Hit, { amount = 215 })
    bus:observe(7, Hit, hear)
    heard.was("")
    equal(bus:observe(7, Hit, hear, { catch_up = true, once = true }):is_active(), false)
    heard.was("215")
    equal(bus:retained(7, Hit).amount, 215)
    raises("at once", bus.observe, bus, 7, Hit, function()
        error("at once")
    end, { catch_up = true })
    equal(bus:drop_retained(7, Hit), true)
    equal(bus:retained(7, Hit), nil)
end

function tests.an_observer_knows_its_handle(bus)
    local handle = bus:observe(7, Hit, function(event)
        eventbus.observer(event):cancel()
    end)
    bus:emit(7, Hit)
    equal(handle:is_active(), false)
end

return tests
