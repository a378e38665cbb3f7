-- Running code when a condition comes to hold, which is often done with a table of functions that a
-- coroutine polls.
local bus = require("eventbus").new()
local scout, lines = { x = 0 }, {}

-- What to do.
local function greet()
    lines[#lines + 1] = "We are here."
end

-- When to do it.
local function has_arrived()
    return math.abs(scout.x - 300) < 25
end

-- The bus is the manager, so one call joins the two.
bus:watch(has_arrived, greet)

-- The frame loop polls.
local loop = coroutine.wrap(function()
    while true do
        bus:update(coroutine.yield())
    end
end)

loop()
for frame = 1, 40 do
    scout.x = frame * 10
    loop(1 / 60)
    assert(#lines == (frame >= 28 and 1 or 0))
end
