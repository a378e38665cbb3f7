-- Event tables, between endpoints of one process.
local check = require("check")
local eventbus = require("eventbus")
local equal, raises = check.equal, check.raises
local TO_SERVER, TO_CLIENTS = eventbus.TO_SERVER, eventbus.TO_CLIENTS

local damage = { { "target", eventbus.ENTITY }, { "amount", eventbus.F32 } }
local tests = {}

local function settle(server, ...)
    for _, client in ipairs({ ... }) do
        client:flush()
    end
    server:advance(0)
    server:flush()
    for _, client in ipairs({ ... }) do
        client:advance(0)
    end
end

-- A joined server and client, and the table of each.
local function join(bus, direction, fields, options, hooks)
    local server, client = bus:server(hooks), bus:client()
    local at_server = server:table("T", direction, fields, options)
    local at_client = client:table("T", direction, fields)
    client:connect(server)
    settle(server, client)
    return server, client, at_server, at_client
end

function tests.every_kind_crosses(bus)
    local row = {
        { eventbus.BOOL, true }, { eventbus.I8, -8 }, { eventbus.U16, 65535 },
        { eventbus.I64, check.wide(-0x40000000, 1) }, { eventbus.F32, 0.5 }, { eventbus.F64, 0.1 },
        { eventbus.ENTITY, check.wide(0x40000000, 1) }, { eventbus.VEC3, eventbus.vec3(1, 2, 3) },
        { eventbus.COLOR, eventbus.color(1, 0, 0) }, { eventbus.STRING, "żółw" },
        { eventbus.BYTES, "a\0\255" }, { eventbus.BYTES, "" },
    }
    local fields, values = {}, {}
    for i, cell in ipairs(row) do
        fields[i], values[i] = { "f" .. i, cell[1] }, cell[2]
    end
    local server, client, heard, sent = join(bus, TO_SERVER, fields)
    for _ = 1, 2 do
        equal(sent:push(check.unpack(values)), true)
    end
    settle(server, client)
    equal(heard.count, 2)
    equal(#heard.f1, 2)
    for i, value in ipairs(values) do
        equal(heard["f" .. i][2], value)
    end
    equal(heard.sender[2], 1)
    equal(heard.order[2] - heard.order[1], 1)
    equal(sent.sender, nil)
    equal(heard:stats().rows_in, 2)
    check.contains(server:dump(), "f12")
end

function tests.a_column_follows_the_frames(bus)
    local server, client, hits, sent = join(bus, TO_SERVER, damage)
    local amounts = hits.amount
    for amount = 1, 2 do
        sent:push(7, amount)
        settle(server, client)
        equal(amounts[1], amount + 0.0)
    end
    settle(server, client)
    raises("T.amount has 0 rows, and none is number 1", function()
        return amounts[1]
    end)
    server:close()
    raises("the endpoint is closed", function()
        return amounts[1]
    end)
end

function tests.an_entity_that_does_not_resolve_is_nil(bus)
    local server, client, hits, sent = join(bus, TO_SERVER, damage, nil, {
        import_entity = function(number, sender)
            return number == 7 and 70 + sender or nil
        end,
    })
    sent:push(7, 1)
    sent:push(8, 1)
    sent:push(nil, 1)
    settle(server, client)
    equal(hits.target[1], 71)
    equal(hits.target[2], nil)
    equal(hits.target[3], nil)
end

function tests.a_server_chooses_who_gets_a_row(bus)
    local server, clients, tables = bus:server(), {}, {}
    local fields = { { "n", eventbus.U8 } }
    local news = server:table("News", TO_CLIENTS, fields)
    for i = 1, 3 do
        clients[i] = bus:client()
        tables[i] = clients[i]:table("News", TO_CLIENTS, fields)
        clients[i]:connect(server)
    end
    settle(server, check.unpack(clients))
    equal(table.concat(server:users(), " "), "1 2 3")
    news:push(1)
    news:push_to(2, 2)
    news:push_to({ 1, 3 }, 3)
    news:push_except(1, 4)
    equal(select(2, news:push_to(9, 5)), "closed")
    settle(server, check.unpack(clients))
    local heard = check.journal()
    for _, own in ipairs(tables) do
        for i = 1, own.count do
            heard.add(own.n[i])
        end
    end
    heard.was("1 3 1 2 4 1 3 4")
    equal(server:stats(1).backlog, 0)
    equal(server:stats(9), nil)
end

function tests.a_full_or_busy_table_says_so(bus)
    local server, client = bus:server(), bus:client()
    server:table("T", TO_SERVER, damage)
    local sent = client:table("T", TO_SERVER, damage, { send_limit = 1 })
    local function reason()
        return select(2, sent:push(7, 1))
    end
    equal(reason(), "closed")
    client:connect(server)
    equal(reason(), "busy")
    settle(server, client)
    equal(reason(), nil)
    equal(reason(), "full")
end

function tests.rows_and_connections_are_events(bus)
    local heard = check.journal()
    bus:observe(7, "T", function(row)
        heard.add(("%d:%g"):format(row.sender, row.amount))
    end)
    bus:observe(eventbus.WORLD, eventbus.on_disconnect, function(event)
        if not event.on_server then
            heard.add(eventbus.reason_name(event.reason) .. ":" .. event.message)
        end
    end)
    local server, client, _, sent = join(bus, TO_SERVER, damage, { events_at = "target" })
    sent:push(7, 15)
    settle(server, client)
    equal(server:kick(1, "bye"), true)
    settle(server, client)
    bus:update(0)
    heard.was("1:15 kicked:bye")
end

function tests.a_script_admits_now_or_later(bus)
    local heard, waiting = check.journal(), nil
    local server = bus:server({
        admit = function(token, _, applicant)
            assert(token ~= "crash", "in admit")
            waiting = applicant
            return token == "slow" and "later" or tonumber(token), "who is " .. token .. "?"
        end,
    })
    bus:observe(eventbus.WORLD, eventbus.on_disconnect, function(event)
        heard.add(event.message)
    end)
    local function apply(token)
        local client = bus:client()
        client:connect(server, { token = token })
        settle(server, client)
        bus:update(0)
        return client
    end
    apply("42")
    apply("eve")
    heard.was("who is eve?")
    local client = apply("slow")
    equal(server:admit(waiting, 5), true)
    settle(server, client)
    equal(table.concat(server:users(), " "), "42 5")
    client = apply("slow")
    equal(server:refuse(waiting, "no"), true)
    settle(server, client)
    bus:update(0)
    heard.was("no")
    apply("crash")
    heard.was("not admitted")
end

function tests.a_second_declaration_shares_the_table(bus)
    local server, client, _, sent = join(bus, TO_SERVER, damage)
    sent:push(7, 1)
    settle(server, client)
    equal(server:table("T", TO_SERVER, damage).count, 1)
    equal(server:table("T").count, 1)
    local other = { { "target", eventbus.U8 } }
    raises("T is declared already, and differs in target",
        server.table, server, "T", TO_SERVER, other)
    server:table("T"):destroy()
    raises("no table is named 'T'", server.table, server, "T")
    server:table("T", TO_SERVER, other)
    settle(server, client)
    raises("target", sent.push, sent, 7, 1)
    check.contains(sent:stats().problem, "target")
end

function tests.a_mistake_names_the_table_and_the_field(bus)
    local fields = { { "amount", eventbus.F32 }, { "text", eventbus.STRING, 4 } }
    local server, _, heard, sent = join(bus, TO_SERVER, fields)
    raises("T.amount takes f32, got string", sent.push, sent, "1", "")
    raises("T.text got no value", sent.push, sent, 1)
    raises("T has 2 fields, and got 3 values", sent.push, sent, 1, "", 2)
    raises("T.text takes up to 4 bytes, got 5", sent.push, sent, 1, "hello")
    raises("T.amount: a number must be finite", sent.push, sent, 1 / 0, "")
    raises("T.text: a number must be finite, and text must be UTF-8", sent.push, sent, 1, "\255")
    raises("T goes to the server, which cannot push", heard.push, heard, 1, "")
    raises("T has no field 'amuont'", function()
        return heard.amuont
    end)
    raises("T.amount can only be read", function()
        heard.amount[1] = 0
    end)
    local function declare(field)
        server:table("U", TO_SERVER, { field })
    end
    raises("U.x needs a kind that can be sent", declare, { "x", eventbus.VALUE })
    raises("U.count: every table has that", declare, { "count", eventbus.U8 })
    raises("U: field 1 is not a pair", declare, "x")
    raises("TO_SERVER or eventbus.TO_CLIENTS expected", server.table, server, "U", fields)
end

function tests.an_endpoint_goes_with_its_bus(bus)
    local _, client, _, sent = join(bus, TO_SERVER, damage)
    collectgarbage()
    equal(sent:push(7, 1), true)
    bus:close()
    raises("the endpoint is closed", sent.push, sent, 7, 1)
    equal(client:close(), true)
end

return tests
