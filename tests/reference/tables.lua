-- Event tables, as in Luduvo.
local eventbus = require("eventbus")
local bus = eventbus.new()
local server, client = bus:server(), bus:client()

-- A name, a direction, and a list of typed fields.
local function declare(endpoint)
    return endpoint:table("Strike", eventbus.TO_SERVER, {
        { "victim", eventbus.ENTITY },
        { "force", eventbus.F32 },
        { "backstab", eventbus.BOOL },
    })
end
local strikes, outgoing = declare(server), declare(client)

-- Every kind of field that it has, the other way.
local fields = {}
for i, kind in ipairs({ "F32", "I32", "U8", "BOOL", "VEC3", "COLOR", "ENTITY" }) do
    fields[i] = { kind:lower(), eventbus[kind] }
end
local news = server:table("News", eventbus.TO_CLIENTS, fields)
local inbox = client:table("News", eventbus.TO_CLIENTS, fields)

client:connect(server)
client:flush()
server:advance(0)
client:advance(0)

-- A row holds a value for each field, in their order.
assert(outgoing:push(12, 2.5, true))
client:flush()
server:advance(1 / 60)

-- A frame's rows are read by column.
assert(strikes.count == 1)
for i = 1, strikes.count do
    local user, victim = strikes.sender[i], strikes.victim[i]
    local force, backstab = strikes.force[i], strikes.backstab[i]
    assert(user == 1 and victim == 12 and force == 2.5 and backstab)
end

-- A server pushes to everyone, or to one user.
assert(news:push(0.5, -1, 255, true, { 1, 2 }, { 1, 1, 0 }, 12))
assert(news:push_to(1, 0.5, -2, 0, false, { 1, 2, 3 }, { 0, 0, 1 }, nil))
server:flush()
client:advance(1 / 60)
assert(inbox.count == 2 and inbox.vec3[2].z == 3 and inbox.entity[2] == nil and not inbox.sender)
assert(client:dump():find("News"))
