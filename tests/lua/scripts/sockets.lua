-- A server that starts its clients as processes of their own, and doubles the numbers they send.
local eventbus = require("eventbus")
local host, script, port, fingerprint, token = ...
local CLIENTS, ROWS = 3, 100

local bus = eventbus.new()
local function admit(own)
    return tonumber(own)
end
local endpoint = port and bus:client() or bus:server({ admit = admit })
local asks = endpoint:table("Ask", eventbus.TO_SERVER, { { "number", eventbus.I32 } })
local answers = endpoint:table("Answer", eventbus.TO_CLIENTS, { { "number", eventbus.I32 } })

local left = 0
bus:observe(eventbus.WORLD, eventbus.on_disconnect, function()
    left = left + 1
end)

local function next_frame()
    endpoint:flush()
    endpoint:poll(0.01)
    endpoint:advance(0.001)
    bus:update(0.001)
end

if port then
    endpoint:connect("127.0.0.1", tonumber(port), { token = token, fingerprint = fingerprint })
    local sent, received, sum = 0, 0, 0
    while received < ROWS do
        while sent < ROWS and asks:push(sent + 1 + tonumber(token)) do
            sent = sent + 1
        end
        next_frame()
        assert(left == 0, "the server hung up")
        for i = 1, answers.count do
            received, sum = received + 1, sum + answers.number[i]
        end
    end
    endpoint:close()
    print(sum)
    return
end

port, fingerprint = endpoint:listen("127.0.0.1", 0)
local clients = {}
for user = 1, CLIENTS do
    clients[user] = io.popen(("'%s' '%s' %d %s %d"):format(host, script, port, fingerprint, user))
end
while left < CLIENTS do
    next_frame()
    for i = 1, asks.count do
        assert(answers:push_to(asks.sender[i], asks.number[i] * 2))
    end
end
endpoint:close()
for user, client in ipairs(clients) do
    assert(client:read("*n") == ROWS * (ROWS + 1) + 2 * ROWS * user)
    assert(client:close())
end
