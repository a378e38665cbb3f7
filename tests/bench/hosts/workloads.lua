-- Each workload is given its size and the module, or nothing for the baseline in plain Lua. It
-- returns a function that sends `count` events and gives the observers' sum.
local workloads = {}

local sum = 0

---@return fun(event: table)
local function new_observer()
    return function(event)
        sum = sum + event.amount
    end
end

---The baseline: a list of functions for each address, and a new table for each event.
local Plain = {}
Plain.__index = Plain

function Plain:observe(address, _, observer)
    local list = self[address] or {}
    self[address] = list
    list[#list + 1] = observer
end

function Plain:emit(address, _, event)
    local list = self[address]
    for i = 1, #list do
        list[i](event)
    end
end

function Plain:enqueue(address, _, event)
    local queue = self.queue
    queue[#queue + 1] = address
    queue[#queue + 1] = event
end

function Plain:dispatch_queued()
    local queue = self.queue
    self.queue = {}
    for i = 1, #queue, 2 do
        self:emit(queue[i], nil, queue[i + 1])
    end
end

---@param eventbus eventbus?
---@param entities integer
---@param observers integer For each entity.
local function populate(eventbus, entities, observers)
    local bus = eventbus and eventbus.new() or setmetatable({ queue = {} }, Plain)
    local fields = { { "amount", { kind = "u32" } } }
    for axis in ("xyz"):gmatch(".") do
        fields[#fields + 1] = { axis, { kind = "f32" } }
    end
    local Hit = eventbus and eventbus.event("bench.Hit", fields)
    for entity = 1, entities do
        for _ = 1, observers do
            bus:observe(entity, Hit, new_observer())
        end
    end
    return bus, Hit
end

---The module takes fields by position too. Plain Lua's observers need a table to share.
local function new_sender(eventbus, bus, Hit, entities, by_name)
    if eventbus and not by_name then
        return function(count)
            for i = 1, count do
                bus:emit(i * 7919 % entities + 1, Hit, i, 1, 2, 3)
            end
            return sum
        end
    end
    return function(count)
        for i = 1, count do
            bus:emit(i * 7919 % entities + 1, Hit, { amount = i, x = 1, y = 2, z = 3 })
        end
        return sum
    end
end

local function emit(eventbus, entities, observers, by_name)
    local bus, Hit = populate(eventbus, entities, observers)
    return new_sender(eventbus, bus, Hit, entities, by_name)
end

function workloads.observers(observers, eventbus)
    return emit(eventbus, 1, observers)
end

function workloads.entities(entities, eventbus)
    return emit(eventbus, entities, 1)
end

function workloads.by_name(entities, eventbus)
    return emit(eventbus, entities, 1, true)
end

function workloads.queue(entities, eventbus)
    local bus, Hit = populate(eventbus, entities, 1)
    return function(count)
        for i = 1, count do
            if eventbus then
                bus:enqueue(i * 7919 % entities + 1, Hit, i, 1, 2, 3)
            else
                bus:enqueue(i * 7919 % entities + 1, Hit, { amount = i, x = 1, y = 2, z = 3 })
            end
            if i % 1024 == 0 then
                bus:dispatch_queued()
            end
        end
        return sum
    end
end

---The module copies the fields, so a script can keep one table. Plain Lua's observers get the table
---itself, and so it has to be new.
function workloads.reuse(entities, eventbus)
    if not eventbus then
        return emit(nil, entities, 1)
    end
    local bus, Hit = populate(eventbus, entities, 1)
    local hit = { amount = 0, x = 1, y = 2, z = 3 }
    return function(count)
        for i = 1, count do
            hit.amount = i
            bus:emit(i * 7919 % entities + 1, Hit, hit)
        end
        return sum
    end
end

---C builds the events: on the bus, or as tables that it hands to `Plain.emit`.
function workloads.engine(entities, eventbus, engine)
    local bus = populate(eventbus, entities, 1)
    return function(count)
        engine.send(bus, count, entities)
        return sum
    end
end

---Without the module, the engine copies each frame's columns into arrays.
function workloads.columns(rows, eventbus, engine)
    local lent = engine.receive(rows):table("bench.Blow")
    return function(count)
        for _ = 1, count / rows do
            local blows = eventbus and lent or engine.copy_columns()
            local sender, target, amount = blows.sender, blows.target, blows.amount
            for i = 1, blows.count do
                sum = sum + sender[i] + target[i] + amount[i]
            end
        end
        return sum
    end
end

---Without the module, a wire is an observer that looks its action up and gives it a context.
function workloads.action(entities, eventbus)
    local bus, Hit = populate(eventbus, 0, 0)
    local actions = {}
    function actions.award(ctx)
        sum = sum + ctx.entity + ctx.params.worth
    end
    local row = { event = "bench.Hit", action = "award", params = { worth = 15 } }
    if eventbus then
        local params = { { name = "worth", type = "number" } }
        bus:wires():action("award", { params = params, run = actions.award })
        bus:wires():play(true)
    end
    for entity = 1, entities do
        if eventbus then
            bus:wires():add(entity, row)
        else
            bus:observe(entity, Hit, function(event)
                actions[row.action]({ entity = entity, event = event, params = row.params })
            end)
        end
    end
    return new_sender(eventbus, bus, Hit, entities)
end

---The cost of replacing one of a pool's entities.
function workloads.churn(entities, eventbus)
    local bus, Hit = populate(eventbus, entities, 1)
    local oldest, observer = 0, new_observer()
    return function(count)
        for _ = 1, count do
            oldest = oldest + 1
            bus:despawn(oldest)
            bus:observe(oldest + entities, Hit, observer)
        end
        return oldest
    end
end

return workloads
