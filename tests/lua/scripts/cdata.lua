-- LuaJIT's 64-bit integers.
local check = require("check")
local eventbus = require("eventbus")
local equal, raises = check.equal, check.raises

local Ids = eventbus.event("Ids", { who = eventbus.ENTITY, signed = eventbus.I64 })
local tests = {}

function tests.an_integer_is_a_number_while_one_can_hold_it(bus)
    local function echo(who, signed)
        local ids = check.echo(bus, Ids, { who = who, signed = signed })
        return type(ids.who) .. " " .. type(ids.signed), ids
    end
    equal(echo(5ULL, -5LL), "number number")
    equal(echo(2 ^ 53, -2 ^ 53), "number number")
    local types, ids = echo(9007199254740993ULL, -9007199254740993LL)
    equal(types, "cdata cdata")
    equal(tostring(ids.who) .. tostring(ids.signed), "9007199254740993ULL-9007199254740993LL")
    raises("Ids.signed takes i64", echo, 1, 0x8000000000000000ULL)
end

function tests.what_may_have_been_rounded_is_refused(bus)
    raises("past 2^53", bus.emit, bus, 2 ^ 53 + 2, Ids)
    raises("option 'owner' takes an integer", bus.observe, bus, 7, Ids, print, { owner = 2 ^ 60 })
    raises("Ids.who takes entity", bus.emit, bus, 7, Ids, { who = 2 ^ 60 })
    raises("got cdata", bus.emit, bus, require("ffi").new("uint8_t[1]"), Ids)
end

function tests.an_address_from_the_bus_can_be_a_key(bus)
    local hits = {}
    bus:observe(eventbus.ANY, Ids, function(_, _, target)
        hits[target] = (hits[target] or 0) + 1
    end)
    for _ = 1, 200 do
        bus:emit(0xfedcba9876543210ULL, Ids)
    end
    equal(select(2, next(hits)), 200)
end

return tests
