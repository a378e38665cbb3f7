-- An outside script on the installed module. It succeeds if it hears its own event.
local eventbus = require("eventbus")
local Scored = eventbus.event("package.Scored", { points = 1 })

local score = 0
local bus = eventbus.new()
bus:observe(7, Scored, function(event)
    score = score + event.points
end)
bus:emit(7, Scored, { points = 5 })
assert(score == 5)
