-- Declarations, fields and borrowed events.
local check = require("check")
local eventbus = require("eventbus")
local echo, equal, raises = check.echo, check.equal, check.raises

local Damaged = eventbus.event("game.Damaged", { amount = 0, source = "unknown" })
local tests = {}

function tests.omitted_fields_get_their_defaults(bus)
    local first = echo(bus, Damaged, { amount = 15, source = "fire" })
    equal(first.amount, 15.0)
    equal(first.source, "fire")
    local second = echo(bus, Damaged)
    equal(second.amount, 0.0)
    equal(second.source, "unknown")
    equal(next(echo(bus, eventbus.event("game.Paused"))), nil)
end

function tests.each_kind_holds_its_range_and_no_more(bus)
    local ranges = {
        i8 = { -128, 127 },
        i16 = { -32768, 32767 },
        i32 = { -2147483648, 2147483647 },
        u8 = { 0, 255 },
        u16 = { 0, 65535 },
        u32 = { 0, 4294967295 },
    }
    for kind, range in pairs(ranges) do
        local Type = eventbus.event(kind, { value = { kind = kind } })
        for i, limit in ipairs(range) do
            equal(echo(bus, Type, { value = limit }).value, limit)
            equal(echo(bus, Type, { value = limit + 0.0 }).value, limit)
            raises(kind .. ".value takes " .. kind, echo, bus, Type, { value = limit + 2 * i - 3 })
        end
        raises("got 0.5", echo, bus, Type, { value = 0.5 })
    end
    local Wide = eventbus.event("Wide", {
        id = { kind = "u64", default = -2 },
        low = { kind = "i64", default = check.wide(-0x80000000, 0) },
        single = { kind = "f32", default = 0.1 },
        text = { kind = "string" },
        flag = true,
    })
    local wide = echo(bus, Wide)
    assert(wide.id == check.wide(-1, 0xfffffffe))
    equal(wide.low, check.wide(-0x80000000, 0))
    equal(wide.single, 13421773 / 2 ^ 27)
    equal(wide.text, nil)
    equal(wide.flag, true)
    equal(echo(bus, Wide, { flag = false }).flag, false)
end

function tests.the_widest_type_and_the_longest_names_work(bus)
    local fields, values = {}, {}
    for i = 1, 256 do
        local name = ("field"):rep(i % 20 + 1) .. i
        fields[name], values[name] = "", "value" .. i
    end
    local Widest = eventbus.event("Widest", fields)
    local heard = echo(bus, Widest, values)
    for name, value in pairs(values) do
        equal(heard[name], value)
    end
    fields.extra = 0
    raises("more than 256 fields", eventbus.event, "Wider", fields)
end

function tests.a_mistake_is_named(bus)
    local function emit(fields)
        bus:emit(7, Damaged, fields)
    end
    raises("game.Damaged has no field 'amuont'", emit, { amuont = 1 })
    raises("game.Damaged has no field '1'", emit, { 15 })
    raises("game.Damaged.amount takes f64, got string", emit, { amount = "15" })
    raises("game.Damaged.source takes string, got 1", emit, { source = 1 })
    raises("game.Damaged.source cannot hold a zero byte", emit, { source = "a\0b" })
    raises("table or event expected", emit, 15)
    raises("no event is named 'game.Damagde'", bus.emit, bus, 7, "game.Damagde")
    raises("event type or name expected", bus.emit, bus, 7, io.stdout)
    raises("only for observing", bus.emit, bus, eventbus.ANY, Damaged)
    raises("an address is an integer", bus.observe, bus, Damaged, print)
    raises("got a fraction", bus.emit, bus, 7.5, Damaged)
    raises("eventbus.Bus expected", bus.emit, 7, Damaged)
    raises("eventbus.Bus expected", bus.emit, Damaged, 7, Damaged)
    raises("unknown option 'onse'", bus.observe, bus, 7, Damaged, print, { onse = true })
    raises("option 'once' takes a boolean", bus.observe, bus, 7, Damaged, print, { once = 1 })
    raises("option 'owner' takes an integer", bus.observe, bus, 7, Damaged, print, { owner = 0.5 })
    raises("belongs to the module", bus.observe, bus, 7, "eb.lua.alarm", print)
    raises("T.x has the kind 'int'", eventbus.event, "T", { x = { kind = "int" } })
    raises("T.at is a table with no 'kind'", eventbus.event, "T", { at = { x = 0, y = 0 } })
    raises("T.x takes u8, got -1", eventbus.event, "T", { x = { kind = "u8", default = -1 } })
    raises("'1' cannot name a field", eventbus.event, "T", { "x" })
    raises("cannot be empty", eventbus.event, "")
end

function tests.an_observer_reads_and_writes_only_real_fields(bus)
    bus:observe(7, Damaged, function(event)
        raises("game.Damaged has no field 'armor'", function()
            return event.armor
        end)
        raises("game.Damaged.amount takes f64, got nil", function()
            event.amount = nil
        end)
        equal(tostring(event), "game.Damaged")
        local names = {}
        -- LuaJIT's pairs() takes only tables.
        for name in pairs(check.on_luajit and eventbus.copy(event) or event) do
            names[#names + 1] = name
        end
        if check.on_luajit then
            table.sort(names)
        end
        event.source = table.concat(names, " ")
    end)
    equal(echo(bus, Damaged).source, "amount source")
end

function tests.a_kept_event_never_works_again(bus)
    local kept = {}
    local function use_all()
        for _, event in ipairs(kept) do
            raises("borrowed", function()
                return event.amount
            end)
            raises("borrowed", function()
                event.amount = 1
            end)
            raises("borrowed", eventbus.stop, event)
            raises("borrowed", bus.emit, bus, 8, Damaged, event)
        end
    end
    bus:observe(7, Damaged, function(event)
        use_all()
        kept[#kept + 1] = event
        assert(event.amount == 0, "failed on purpose")
    end)
    for amount = 0, 1 do
        equal((pcall(bus.emit, bus, 7, Damaged, { amount = amount })), amount == 0)
        bus:enqueue(7, Damaged, { amount = amount })
        equal((pcall(bus.dispatch_queued, bus)), amount == 0)
    end
    equal(#kept, 4)
    use_all()
end

function tests.strings_outlive_their_source(bus)
    local heard = check.journal()
    local fields = { source = ("a"):rep(50) }
    bus:observe(7, Damaged, function(event)
        fields.source = nil
        collectgarbage()
        event.source = event.source .. "b"
    end)
    bus:observe(7, Damaged, function(event)
        collectgarbage()
        heard.add(event.source:sub(-3))
    end)
    bus:emit(7, Damaged, fields)
    bus:enqueue(7, Damaged, { source = ("c"):rep(50) })
    collectgarbage()
    bus:dispatch_queued()
    heard.was("aab ccb")
end

function tests.deliver_writes_back_and_emit_does_not(bus)
    bus:observe(7, Damaged, function(event)
        event.amount = event.amount * 2
        event.source = ("x"):rep(50)
        collectgarbage()
    end)
    local hit = { amount = 3 }
    bus:emit(7, Damaged, hit)
    equal(hit.amount, 3)
    bus:deliver(7, Damaged, hit)
    equal(hit.amount, 6.0)
    equal(hit.source, ("x"):rep(50))
end

function tests.an_event_can_be_passed_on(bus)
    local heard = check.journal()
    bus:observe(7, Damaged, function(event)
        bus:emit(8, Damaged, event)
        bus:enqueue(8, Damaged, event)
        heard.add(event.source)
        raises("cannot be sent as a Other", bus.emit, bus, 8, eventbus.event("Other"), event)
    end)
    bus:observe(8, Damaged, function(event)
        heard.add(event.source)
        event.source = "changed"
    end)
    bus:emit(7, Damaged, { source = "fire" })
    bus:dispatch_queued()
    heard.was("fire fire fire")
end

function tests.a_name_can_be_observed_before_it_is_declared(bus)
    local heard = check.journal()
    equal(bus:has_observers(7, "game.Damaged"), false)
    bus:observe(7, "game.Damaged", function(event)
        heard.add(event.source)
    end)
    equal(bus:has_observers(7, "game.Damaged"), true)
    bus:emit(7, Damaged)
    bus:emit(7, "game.Damaged", { source = "name" })
    heard.was("unknown name")
end

function tests.a_name_stands_for_its_latest_declaration(bus)
    eventbus.event("game.Looted", { gold = 1 })
    equal(echo(bus, "game.Looted").gold, 1.0)
    equal(bus:enqueue(7, "game.Looted", { gold = 12 }), true)
    bus:dispatch_queued()
    eventbus.event("game.Looted", { gold = 2, gems = 3 })
    equal(echo(bus, "game.Looted").gold, 2.0)
    equal(echo(bus, "game.Looted").gems, 3.0)
end

function tests.a_list_of_fields_can_be_sent_by_position(bus)
    local Hit = eventbus.event("Hit", {
        { "power", eventbus.U8, 3 },
        { "by", "unknown" },
        { "critical", eventbus.BOOL },
    })
    local function sent(...)
        local hit = echo(bus, Hit, ...)
        return ("%d %s %s"):format(hit.power, hit.by, tostring(hit.critical))
    end
    equal(sent(15, "fire", true), "15 fire true")
    equal(sent(15), "15 unknown false")
    equal(sent(nil, "ice"), "3 ice false")
    equal(sent({ by = "name" }), "3 name false")
    equal(echo(bus, "Hit", 9).power, 9)
    raises("Hit.by takes string, got 2", sent, 1, 2)
    raises("Hit has 3 fields, and got 4 values", sent, 1, "", true, 4)
    raises("only a list of fields has an order", echo, bus, Damaged, 15, "fire")
    raises("two fields named 'a'", eventbus.event, "T", { { "a", 0 }, { "a", 1 } })
    raises("only pairs of a name and a kind", eventbus.event, "T", { { "a", 0 }, b = 1 })
end

function tests.a_reloaded_script_may_change_its_type(bus)
    equal(echo(bus, Damaged).source, "unknown")
    local Retuned = eventbus.event("game.Damaged", { amount = 5, source = "new" })
    equal(echo(bus, Retuned).amount, 5.0)
    equal(echo(bus, Retuned).source, "new")
    local Grown = eventbus.event("game.Damaged", { amount = 0, critical = true })
    bus:enqueue(7, Damaged)
    raises("in use with other fields", echo, bus, Grown)
    bus:dispatch_queued()
    local old = bus:observe(8, Damaged, print)
    raises("an observer uses this name with other fields, which differ in 'critical'", function()
        echo(bus, Grown)
    end)
    old:cancel()
    equal(echo(bus, Grown).critical, true)
end

function tests.a_declaration_serves_many_buses(bus)
    local Wider = eventbus.event("game.Damaged", { able = 1, amount = 9, source = "wider" })
    echo(bus, Wider)
    for _ = 1, 3 do
        local other = eventbus.new()
        equal(echo(other, Damaged).able, nil)
        equal(echo(bus, Damaged).able, 1.0)
        equal(echo(bus, Damaged).amount, 0.0)
        other:close()
    end
end

return tests
