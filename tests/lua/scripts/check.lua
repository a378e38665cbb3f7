-- What the scripted tests share. Each script returns a suite, and the C side runs it.
local check = {}

-- LuaJIT has one type of number.
local subtype = math.type or type

check.root = package.path:match("^(.*)/tests/lua/scripts/")
check.on_luajit = _VERSION == "Lua 5.1"
check.unpack = table.unpack or unpack -- luacheck: read globals unpack

function check.equal(actual, expected)
    if actual ~= expected or type(actual) == "number" and subtype(actual) ~= subtype(expected) then
        error(("expected %s, got %s"):format(tostring(expected), tostring(actual)), 2)
    end
end

function check.contains(text, part)
    if not tostring(text):find(part, 1, true) then
        error(("'%s' is not in: %s"):format(part, tostring(text)), 2)
    end
end

function check.raises(part, ...)
    local done, message = pcall(...)
    if done then
        error("no error: " .. part, 2)
    end
    check.contains(message, part)
    return message
end

-- A 64-bit integer from its two halves, as the runtime holds one.
check.wide = load(check.on_luajit and "local high, low = ... return high * 0x100000000LL + low"
    or "local high, low = ... return high << 32 | low")

-- The event that an observer gets when these fields are emitted, as a table.
function check.echo(bus, Type, ...)
    local copy
    local handle = bus:observe(7, Type, function(event)
        copy = require("eventbus").copy(event)
    end)
    local done, why = pcall(bus.emit, bus, 7, Type, ...)
    handle:cancel()
    assert(done, why)
    return copy
end

-- A list of what was heard, which gives its text and forgets it.
function check.journal()
    local entries = {}
    local journal = {}
    function journal.add(entry)
        entries[#entries + 1] = tostring(entry)
    end
    function journal.adder(entry)
        return function()
            journal.add(entry)
        end
    end
    function journal.was(expected)
        local text = table.concat(entries, " ")
        entries = {}
        check.equal(text, expected)
    end
    return journal
end

-- Has the next collection call `finalizer`. On LuaJIT only a userdata can have one.
function check.on_collection(finalizer)
    if check.on_luajit then
        getmetatable(newproxy(true)).__gc = finalizer -- luacheck: read globals newproxy
    else
        setmetatable({}, { __gc = finalizer })
    end
end

-- Passes `register` a new function, and returns a test of whether that has been collected.
function check.track(register)
    local weak = setmetatable({}, { __mode = "v" })
    local function give()
        local unique = {}
        weak[1] = function()
            return unique == nil
        end
        register(weak[1])
    end
    give()
    return function()
        collectgarbage()
        collectgarbage()
        return weak[1] == nil
    end
end

return check
