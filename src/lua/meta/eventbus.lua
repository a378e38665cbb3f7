---@meta eventbus
-- Annotations for the Lua language server. Add this folder to `workspace.library`.

---An entity's id, `eventbus.WORLD`, or, for observing, `eventbus.ANY`.
---@alias eventbus.Address integer

---@alias eventbus.Value boolean|number|string

---@alias eventbus.Kind
---| "bool"
---| "i8"
---| "i16"
---| "i32"
---| "i64"
---| "u8"
---| "u16"
---| "u32"
---| "u64"
---| "f32"
---| "f64"
---| "string"

---A field's long form.
---@class eventbus.Field
---@field kind eventbus.Kind
---@field default? eventbus.Value Zero, false or nil if it is left out.

---What `eventbus.event` returns. It serves any bus.
---@class eventbus.Type: userdata

---An event that is borrowed for one observer's call. Using it afterwards raises an error.
---@class eventbus.Event: userdata
---@field [string] any

---The fields to send: a table, or an event to pass on. The rest get their defaults.
---@alias eventbus.Fields table<string, eventbus.Value>|eventbus.Event

---`address` is where the event is now, and `target` is where it was sent.
---@alias eventbus.Observer fun(event: eventbus.Event, address: integer, target: integer)

---@class eventbus.BusOptions
---@field parents? table<integer, integer> Each entity's parent, read raw at every `bubble`.
---@field max_depth? integer The cap on nested deliveries.

---@class eventbus.ObserverOptions
---@field id? string A name that is unique at this type and address.
---@field owner? eventbus.Address The observer goes when this entity despawns.
---@field priority? integer Higher runs first.
---@field once? boolean The observer is removed just before its first call.

---@class eventbus.Schedule
---@field owner? eventbus.Address The timer or watcher goes when this entity despawns.
---@field repeating? boolean

---@class eventbus.SleepOptions
---@field owner? eventbus.Address The coroutine is never woken once this entity despawns.

---@class eventbus.WaitOptions: eventbus.SleepOptions
---@field timeout? number In seconds on the bus's clock.

---An observer, a watcher or a timer. `<close>` cancels it; being collected does not.
---@class eventbus.Handle: userdata
local Handle = {}

---@return boolean was_active
function Handle:cancel() end

---@return boolean
function Handle:is_active() end

---A bus. `<close>` closes it. A method that runs callbacks raises the first error among them.
---@class eventbus.Bus: userdata
local Bus = {}

---Has `observer` called for each such event at `address`. A name need not be declared yet.
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param observer eventbus.Observer
---@param options? eventbus.ObserverOptions
---@return eventbus.Handle
function Bus:observe(address, type, observer, options) end

---Removes every registration of a function, or the one with an id, at this type and address.
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param observer eventbus.Observer|string
---@return integer removed
function Bus:stop_observing(address, type, observer) end

---@param address eventbus.Address
---@param type eventbus.Type|string
---@return boolean
function Bus:has_observers(address, type) end

---Delivers an event now. `fields` is only read, so one table can serve many emits.
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param fields? eventbus.Fields
---@return boolean stopped
function Bus:emit(address, type, fields) end

---As `emit`, and then writes the event's fields back into the table.
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param fields? eventbus.Fields
---@return boolean stopped
function Bus:deliver(address, type, fields) end

---As `deliver`, at the target, at each of its ancestors, and at `eventbus.WORLD`.
---@param target eventbus.Address
---@param type eventbus.Type|string
---@param fields? eventbus.Fields
---@return boolean stopped
function Bus:bubble(target, type, fields) end

---Stores an event until the next dispatch.
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param fields? eventbus.Fields
---@return boolean queued False if the engine says that the entity is dead.
function Bus:enqueue(address, type, fields) end

---As `enqueue`, but replaces a pending event that it queued for this type and address.
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param fields? eventbus.Fields
---@return boolean queued
function Bus:enqueue_latest(address, type, fields) end

---As `enqueue`, after a delay on the bus's clock.
---@param seconds number
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param fields? eventbus.Fields
---@param options? eventbus.Schedule
---@return eventbus.Handle
function Bus:enqueue_after(seconds, address, type, fields, options) end

---Calls `callback` at the first update at which `predicate` holds. If it is `repeating`, it does so
---at each change from false to true.
---@param predicate fun(): any
---@param callback fun()
---@param options? eventbus.Schedule
---@return eventbus.Handle
function Bus:watch(predicate, callback, options) end

---Runs a frame: inboxes, timers, watchers, and one dispatch.
---@param seconds number
function Bus:update(seconds) end

---Delivers the events that are queued now.
---@param budget? integer The most events to deliver.
function Bus:dispatch_queued(budget) end

---@return boolean
function Bus:has_queued() end

---Parks the running coroutine until such an event is delivered.
---@async
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param options? eventbus.WaitOptions
---@return table<string, any>? fields A copy, or nil if no event came.
---@return eventbus.Address|"timeout"|"interrupted" target_or_reason
function Bus:wait(address, type, options) end

---Parks the running coroutine for a time on the bus's clock.
---@async
---@param seconds number
---@param options? eventbus.SleepOptions
---@return boolean slept False if something else resumed the coroutine.
function Bus:sleep(seconds, options) end

---Announces an entity with `eventbus.on_spawn`.
---@param entity eventbus.Address
---@return boolean
function Bus:spawn(entity) end

---Announces `eventbus.on_despawn`, then drops what is at the entity and what it owns.
---@param entity eventbus.Address
---@return boolean was_alive False if the engine says that the entity is dead.
function Bus:despawn(entity) end

---Removes the observers of every type at an address, the engine's too.
---@param address eventbus.Address
function Bus:clear_observers(address) end

---Removes the observers, timers and watchers that have this owner.
---@param owner eventbus.Address
function Bus:drop_owned(owner) end

---Drops all that is at an entity's address or has an owner, the engine's too.
function Bus:clear_entities() end

---Drops every observer, queued event, timer and watcher, the engine's too.
function Bus:clear() end

---Destroys a bus that a script made. On an engine's bus, removes what this state registered.
function Bus:close() end

---@class eventbus
---@field WORLD eventbus.Address The address of events that concern no one entity.
---@field ANY eventbus.Address Observe here to hear a type at every address.
---@field on_spawn string The name of the event of `Bus:spawn`. It has the field `entity`.
---@field on_despawn string The name of the event of `Bus:despawn`. It has the field `entity`.
local eventbus = {}

---@param options? eventbus.BusOptions
---@return eventbus.Bus
function eventbus.new(options) end

---Declares a type by its fields and their defaults. A bare number is an f64, or takes the kind of
---the engine's field.
---@param name string
---@param fields? table<string, eventbus.Value|eventbus.Field>
---@return eventbus.Type
function eventbus.event(name, fields) end

---The fields of a borrowed event, in a table that may be kept.
---@param event eventbus.Event
---@return table<string, any>
function eventbus.copy(event) end

---Ends the delivery when this observer returns.
---@param event eventbus.Event
function eventbus.stop(event) end

---Ends the delivery after the observers at the current address.
---@param event eventbus.Event
function eventbus.stop_bubbling(event) end

return eventbus
