-- Entities, vectors, colours, and fields that hold any value.
local check = require("check")
local eventbus = require("eventbus")
local echo, equal, raises = check.echo, check.equal, check.raises

local Gift = eventbus.event("Gift", { what = eventbus.VALUE, tag = "plain", count = 1 })
local tests = {}

function tests.an_id_arrives_exact_or_the_send_raises(bus)
    local id = check.wide(0x200000, 1)
    local Ids = eventbus.event("Ids", { who = eventbus.ENTITY, bare = 0, single = eventbus.F32 })
    assert(echo(bus, Ids, { who = id }).who == id)
    equal(echo(bus, Ids, { single = 16777216 }).single, 16777216.0)
    equal(echo(bus, Ids, { bare = check.wide(0x40000000, 0) }).bare, 2.0 ^ 62)
    raises("Ids.bare is an f64, which would round 9007199254740993", echo, bus, Ids, { bare = id })
    raises("Ids.single is an f32, which would round", echo, bus, Ids, { single = 16777217 })
    raises("which would round", eventbus.event, "T", { bare = id })
    raises("got string", bus.emit, bus, "7", Ids)
end

function tests.wide_addresses_stay_apart()
    local child, parent = check.wide(0x70000000, 1), check.wide(0x70000000, 2)
    local bus, heard = eventbus.new({ parents = { [child] = parent } }), check.journal()
    for name, address in pairs({ child = child, parent = parent }) do
        bus:observe(address, Gift, function(_, here, target)
            assert(here == address and target == child)
            heard.add(name)
        end, { owner = check.wide(0x70000000, 3) })
    end
    bus:bubble(child, Gift)
    heard.was("child parent")
    bus:despawn(check.wide(0x70000000, 3))
    equal(bus:has_observers(child, Gift), false)
end

function tests.a_vector_and_a_colour_have_named_parts(bus)
    local Lit = eventbus.event("Lit", { at = eventbus.VEC3, tint = eventbus.color(1, 0.5, 0) })
    for _, at in ipairs({ { 1, 2 }, { x = 1, y = 2 }, { 1, 2, 0 }, eventbus.vec3(1, 2) }) do
        local lit = echo(bus, Lit, { at = at })
        equal(lit.at.x + lit.at.y * 10 + lit.at.z * 100, 21.0)
        equal(lit.tint.g, 0.5)
        equal(lit.at, eventbus.vec3(1, 2, 0))
    end
    assert(eventbus.vec3(1, 2, 3) ~= eventbus.color(1, 2, 3))
    check.contains(eventbus.vec3(0.5, 1.5, 2.5), "vec3(0.5, 1.5, 2.5)")
    for _, at in ipairs({ {}, { 1, 2, 3, 4 }, { x = 1, y = "2" }, eventbus.color(1, 1, 1), 1 }) do
        raises("Lit.at takes vec3", echo, bus, Lit, { at = at })
    end
    bus:observe(7, Lit, function(event)
        raises("cannot be changed", function()
            event.at.x = 1
        end)
        raises("has no part 'w'", function()
            return event.at.w
        end)
        event.at = { 7, 8, 9 }
    end)
    equal(echo(bus, Lit).at.z, 9.0)
end

function tests.any_value_keeps_its_identity(bus)
    local other, got = eventbus.new(), {}
    other:observe(8, Gift, function(event)
        got[#got + 1] = event.what
        equal(event.tag, ("t"):rep(50))
    end)
    bus:observe(8, Gift, function(event)
        other:emit(8, Gift, event)
    end)
    for _, value in ipairs({ {}, print, false, "a\0b", 0.5 }) do
        got = {}
        bus:emit(8, Gift, { what = value, tag = ("t"):rep(50) })
        bus:enqueue(8, Gift, { what = value, tag = ("t"):rep(50) })
        bus:enqueue_after(1, 8, Gift, { what = value, tag = ("t"):rep(50) })
        collectgarbage()
        bus:update(1)
        assert(#got == 3 and got[1] == value and got[2] == value and got[3] == value)
    end
    equal(echo(bus, Gift).what, nil)
end

function tests.an_observer_replaces_a_value(bus)
    local answer = {}
    bus:observe(7, Gift, function(event)
        event.what = { "first" }
        event.what = answer
    end)
    local gift = { what = 1 }
    bus:deliver(7, Gift, gift)
    equal(gift.what, answer)
end

function tests.a_value_lives_as_long_as_its_event(bus)
    local function send(method, finish)
        local is_collected = check.track(function(value)
            pcall(method, bus, 7, Gift, { what = value, count = finish == error and "bad" or 1 })
        end)
        if finish and finish ~= error then
            equal(is_collected(), false)
            finish(bus, 7)
        end
        equal(is_collected(), true)
    end
    bus:observe(7, Gift, function(event)
        event.what = event.what
    end)
    send(bus.emit)
    send(bus.deliver)
    send(bus.emit, error)
    send(bus.enqueue, bus.dispatch_queued)
    send(bus.enqueue_latest, bus.dispatch_queued)
    send(bus.enqueue, function()
        bus:despawn(7)
        bus:update(0)
    end)
    send(function(_, ...)
        bus:enqueue_after(1, ...)
    end, bus.update)
    send(bus.enqueue, bus.close)
end

return tests
