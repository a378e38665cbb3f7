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
    local real = { kind = "f32" }
    local fields = { amount = { kind = "u32" }, x = real, y = real, z = real }
    local Hit = eventbus and eventbus.event("bench.Hit", fields)
    for entity = 1, entities do
        for _ = 1, observers do
            bus:observe(entity, Hit, new_observer())
        end
    end
    return bus, Hit
end

local function emit(eventbus, entities, observers)
    local bus, Hit = populate(eventbus, entities, observers)
    return function(count)
        for i = 1, count do
            bus:emit(i * 7919 % entities + 1, Hit, { amount = i, x = 1, y = 2, z = 3 })
        end
        return sum
    end
end

function workloads.observers(observers, eventbus)
    return emit(eventbus, 1, observers)
end

function workloads.entities(entities, eventbus)
    return emit(eventbus, entities, 1)
end

function workloads.queue(entities, eventbus)
    local bus, Hit = populate(eventbus, entities, 1)
    return function(count)
        for i = 1, count do
            bus:enqueue(i * 7919 % entities + 1, Hit, { amount = i, x = 1, y = 2, z = 3 })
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
function workloads.engine(entities, eventbus, send)
    local bus = populate(eventbus, entities, 1)
    return function(count)
        send(bus, count, entities)
        return sum
    end
end

return workloads
