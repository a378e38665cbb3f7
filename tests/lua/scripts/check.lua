-- What the scripted tests share. Each script returns a suite, and the C side runs it.
local check = {}

function check.equal(actual, expected)
    if actual ~= expected or math.type(actual) ~= math.type(expected) then
        error(("expected %s, got %s"):format(expected, actual), 2)
    end
end

function check.contains(text, part)
    if not tostring(text):find(part, 1, true) then
        error(("'%s' is not in: %s"):format(part, text), 2)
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
