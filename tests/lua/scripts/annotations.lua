-- Holds the language server's annotations against the module.
local check = require("check")
local eventbus = require("eventbus")

local tests = {}

-- For each annotated class, the set of its fields and methods.
local classes = {}
local class
for line in io.lines(check.root .. "/src/lua/meta/eventbus.lua") do
    local name = line:match("^%-%-%-@class ([%w.]+)")
    if name then
        class = {}
        classes[name:match("%w+$")] = class
    end
    local field = line:match("^%-%-%-@field ([%w_]+)")
    local owner, method = line:match("^function (%w+)[:.]([%w_]+)")
    if field or method then
        (method and classes[owner] or class)[field or method] = true
    end
end

local function keys(set)
    local names = {}
    for name in pairs(set) do
        names[#names + 1] = name
    end
    table.sort(names)
    return table.concat(names, " ")
end

local function agree(name, set)
    check.equal(name .. ": " .. keys(set), name .. ": " .. keys(classes[name]))
end

local Ping = eventbus.event("annotations.Ping")

function tests.every_function_and_constant_is_annotated(bus)
    agree("eventbus", eventbus)
    local wires = bus:wires()
    local objects = {
        Bus = bus,
        Handle = bus:observe(7, Ping, print),
        Reader = bus:reader(Ping),
        Wires = wires,
        Blackboard = wires:blackboard(7),
        Endpoint = bus:server(),
    }
    for name, object in pairs(objects) do
        agree(name, debug.getmetatable(object).__index)
    end
    local members = { count = true }
    for name in pairs(objects.Endpoint:table("T", eventbus.TO_SERVER, {})) do
        members[name] = true
    end
    agree("Table", members)
end

function tests.every_table_that_is_given_out_is_annotated(bus)
    bus:enqueue_after(1, 7, Ping)
    agree("Pending", bus:pending(7)[1])

    local wires, context = bus:wires(), nil
    wires:action("look", function(ctx)
        context = ctx
    end)
    wires:add(7, { event = "click", action = "look", arg = "up" })
    wires:play(true)
    bus:emit(7, "click")
    agree("ActionContext", context)

    local server, client = bus:server(), bus:client()
    agree("TableStats", client:table("T", eventbus.TO_SERVER, {}):stats())
    client:connect(server)
    client:flush()
    server:advance(0)
    agree("LinkStats", server:stats(1))
end

-- The error for an unknown option lists the known ones.
function tests.every_option_is_annotated(bus)
    local odd, wires, server = { odd = 1 }, bus:wires(), bus:server()
    local function start(state)
        return { wires.set_machine, wires, 7, { states = { state } } }
    end
    local calls = {
        BusOptions = { eventbus.new, odd },
        Field = { eventbus.event, "T", { x = { kind = "u8", odd = 1 } } },
        ObserverOptions = { bus.observe, bus, 7, Ping, print, odd },
        WatcherOptions = { bus.watch, bus, print, print, odd },
        TimerOptions = { bus.enqueue_after, bus, 1, 7, Ping, {}, odd },
        SleepOptions = { bus.sleep, bus, 1, odd },
        WaitOptions = { bus.wait, bus, 7, Ping, odd },
        ReaderOptions = { bus.reader, bus, Ping, odd },
        LoadOptions = { bus.load, bus, "", odd },
        WiresHost = { bus.wires, bus, odd },
        Action = { wires.action, wires, "a", odd },
        Param = { wires.action, wires, "a", { run = print, params = { odd } } },
        Condition = { wires.condition, wires, "c", odd },
        Wire = { wires.add, wires, 7, odd },
        Machine = { wires.set_machine, wires, 7, odd },
        State = start(odd),
        StateHook = start({ on_enter = odd }),
        Transition = start({ transitions = { odd } }),
        EndpointOptions = { bus.server, bus, odd },
        TableOptions = { server.table, server, "T", eventbus.TO_SERVER, {}, odd },
        SocketOptions = { server.listen, server, "127.0.0.1", 0, odd },
    }
    for name, call in pairs(calls) do
        local _, message = pcall(check.unpack(call))
        if not message:find("has no sockets") then
            local known = {}
            for option in assert(message:match("%(known: (.*)%)"), message):gmatch("[%w_]+") do
                known[option] = true
            end
            agree(name, known)
        end
    end
    for name in pairs(classes) do
        assert(calls[name] or not name:find("Options$"), name)
    end
end

return tests
