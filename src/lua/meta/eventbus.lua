---@meta eventbus
-- Annotations for the Lua language server. Add this folder to `workspace.library`.

---An entity's id, `eventbus.WORLD`, or, for observing, `eventbus.ANY`. On LuaJIT, one past 2^53 is
---a 64-bit cdata.
---@alias eventbus.Address integer

---@alias eventbus.Value boolean|number|string|eventbus.Vec3|eventbus.Color

---It cannot be changed. A field also takes `{ x = 1, y = 2, z = 3 }` or `{ 1, 2, 3 }`.
---@class eventbus.Vec3: userdata
---@field x number
---@field y number
---@field z number

---It cannot be changed. A field also takes `{ r = 1, g = 0, b = 0 }` or `{ 1, 0, 0 }`.
---@class eventbus.Color: userdata
---@field r number
---@field g number
---@field b number

---A constant such as `eventbus.F32`.
---@class eventbus.Kind: userdata

---A field's long form.
---@class eventbus.Field
---@field kind eventbus.Kind|string A constant, or its name, such as "f32".
---@field default? eventbus.Value Zero, false or nil if it is left out.

---@alias eventbus.FieldForm eventbus.Value|eventbus.Kind|eventbus.Field

---What `eventbus.event` returns. It serves any bus.
---@class eventbus.Type: userdata

---An event that is borrowed for one observer's call. Using it afterwards raises an error.
---@class eventbus.Event: userdata
---@field get fun(self: eventbus.Event, component: any): any A despawning entity's component.
---@field [string] any

---The fields to send: a table, or an event to pass on. The rest get their defaults.
---A type whose fields have an order also takes their values as arguments.
---@alias eventbus.Fields table<string, any>|eventbus.Event|eventbus.Value

---`address` is where the event is now, and `target` is where it was sent.
---@alias eventbus.Observer fun(event: eventbus.Event, address: integer, target: integer)

---@class eventbus.BusOptions
---@field parents? table<integer, integer> Each entity's parent, read raw at every `bubble`.
---@field max_depth? integer The cap on nested deliveries.
---@field get_component? fun(entity: integer, component: any): any What `event:get` calls.

---@class eventbus.ObserverOptions
---@field id? string A name that is unique at this type and address.
---@field owner? eventbus.Address The observer goes when this entity despawns.
---@field priority? integer Higher runs first.
---@field once? boolean The observer is removed just before its first call.
---@field async? boolean Each call runs as a coroutine, and so may wait.
---@field catch_up? boolean The observer first hears what `retain` has kept.

---@class eventbus.WatcherOptions
---@field owner? eventbus.Address The watcher goes when this entity despawns.
---@field repeating? boolean
---@field async? boolean The callback runs as a coroutine, and so may wait.

---@class eventbus.TimerOptions
---@field owner? eventbus.Address The timer goes when this entity despawns.
---@field repeating? boolean
---@field first? number The seconds until a repeating timer first fires.
---@field count? integer Repeat, and end after this many firings.
---@field clock? integer From 0 to 7.

---@class eventbus.SleepOptions
---@field owner? eventbus.Address The coroutine is ended when this entity despawns.
---@field clock? integer From 0 to 7.

---@class eventbus.WaitOptions
---@field owner? eventbus.Address The coroutine is ended when this entity despawns.
---@field timeout? number In seconds.
---@field clock? integer The timeout's, from 0 to 7.

---@class eventbus.ReaderOptions
---@field limit? integer The most unread events that it holds.

---@class eventbus.LoadOptions
---@field map? table<integer, integer> The address that each saved entity has now, if it is another.
---@field skip_unknown? boolean Leave out the types that nothing has declared.

---A queued event, or a timer.
---@class eventbus.Pending
---@field name string
---@field address integer
---@field fields table<string, any>
---@field time_left number Zero in the queue.
---@field timer? eventbus.Handle

---One field of a batch, read in place. `#column` is its length, and no other index may be used.
---@class eventbus.Column: userdata
---@field [integer] any

---An observer, a watcher or a timer. `<close>` cancels it; being collected does not.
---@class eventbus.Handle: userdata
local Handle = {}

---@return boolean was_active
function Handle:cancel() end

---@return boolean
function Handle:is_active() end

---Has an observer skipped, or heard again. It keeps its place.
---@param muted boolean
---@return boolean is_active
function Handle:mute(muted) end

---Holds a timer, or lets it go on.
---@param paused boolean
---@return boolean is_active
function Handle:pause(paused) end

---Has a timer next fire after this time.
---@param seconds number
---@return boolean is_active
function Handle:reschedule(seconds) end

---@return number? seconds Nil unless the timer is pending.
function Handle:time_left() end

---A timer's number, to store beside a save. `Bus:timer` takes it back.
---@return integer
function Handle:id() end

---Collects the events of one type. `<close>` closes it, and so does being collected.
---@class eventbus.Reader: userdata
local Reader = {}

---Gives the events since the last read. The columns show them until the next.
---@return integer count
---@return table<string, eventbus.Column> columns
---@return eventbus.Column targets
---@return integer dropped How many it had no room for.
function Reader:read() end

function Reader:close() end

---An entity's named values and pending triggers.
---@class eventbus.Blackboard: userdata
local Blackboard = {}

---@param key string
---@return eventbus.Value?
function Blackboard:get(key) end

---@param key string
---@param value? eventbus.Value
---@return boolean is_alive
function Blackboard:set(key, value) end

---@param trigger string
---@return boolean is_alive
function Blackboard:fire(trigger) end

---@param trigger string
---@return boolean
function Blackboard:is_fired(trigger) end

---@param trigger string
---@return boolean was_fired
function Blackboard:consume(trigger) end

---What a script lends wires that are not an engine's.
---@class eventbus.WiresHost
---@field name_of? fun(entity: integer): string?
---@field get_property? fun(entity: integer, path: string): any Nil means that there is none.
---@field set_property? fun(entity: integer, path: string, value: any): boolean? False if none.

---What an action or a condition is told.
---@class eventbus.ActionContext
---@field entity integer The target.
---@field source integer The entity that has the wire or the state machine.
---@field params table<string, eventbus.Value>
---@field arg? string The same input as one string.
---@field blackboard eventbus.Blackboard The target's.
---@field event? eventbus.Event What the wire heard.
---@field seconds number The length of a state machine's tick.

---@class eventbus.Param
---@field name string
---@field type? "string"|"number"|"bool"|"enum"|"value"
---@field required? boolean
---@field trimmed? boolean
---@field options? (string|{ value: string, label: string? })[] An enum's choices.

---@class eventbus.Action
---@field run fun(ctx: eventbus.ActionContext)
---@field description? string
---@field params? eventbus.Param[]
---@field separator? string What parts the values in `arg`. Default: a colon.
---@field async? boolean Each call runs as a coroutine, and so may wait.

---@class eventbus.Condition
---@field test fun(ctx: eventbus.ActionContext): any
---@field description? string

---@class eventbus.Wire
---@field event string
---@field action string
---@field target? string An entity's name. Default: the one that has the wire.
---@field arg? string
---@field guard? string A condition's name.
---@field params? table<string, eventbus.Value>
---@field once? boolean
---@field disabled? boolean

---@class eventbus.StateHook
---@field action string
---@field arg? string
---@field params? table<string, eventbus.Value>

---@class eventbus.Transition
---@field to string
---@field trigger? string
---@field condition? string

---@class eventbus.State
---@field name string
---@field on_enter? eventbus.StateHook
---@field on_update? eventbus.StateHook
---@field on_exit? eventbus.StateHook
---@field transitions? eventbus.Transition[] The first that is open is taken.

---@class eventbus.Machine
---@field name? string For messages.
---@field initial? string Default: the first state.
---@field states eventbus.State[]

---@class eventbus.Wires: userdata
local Wires = {}

---Wires and state machines run only in play mode.
---@param playing boolean
function Wires:play(playing) end

---@return boolean
function Wires:is_playing() end

---Reads an entity's name and parent. Call it again when they change.
---@param entity integer
function Wires:track(entity) end

---@param from eventbus.Address
---@param name string
---@return integer? nearest
function Wires:find(from, name) end

---Registers an action, in the place of any that has its name.
---@param name string
---@param action eventbus.Action|fun(ctx: eventbus.ActionContext)
function Wires:action(name, action) end

---@param name string
---@param condition eventbus.Condition|fun(ctx: eventbus.ActionContext): any
function Wires:condition(name, condition) end

---@param name string
---@return boolean existed
function Wires:remove_action(name) end

---@param name string
---@return boolean existed
function Wires:remove_condition(name) end

---@param entity integer
---@param wire eventbus.Wire
---@return boolean is_alive
function Wires:add(entity, wire) end

---Replaces all of an entity's wires.
---@param entity integer
---@param wires eventbus.Wire[]
---@return boolean is_alive
function Wires:set(entity, wires) end

---@param entity integer
---@param place integer From 1.
function Wires:remove(entity, place) end

---@param entity integer
---@return integer
function Wires:count(entity) end

---Says whether a wire could run on this entity, and runs nothing.
---@param entity integer
---@param wire eventbus.Wire
---@return boolean can_run
---@return string? faults
function Wires:check(entity, wire) end

---@param entity integer
---@return eventbus.Blackboard
function Wires:blackboard(entity) end

---Starts an entity in a state machine, or with nil stops it.
---@param entity integer
---@param machine? eventbus.Machine
---@return boolean is_alive
function Wires:set_machine(entity, machine) end

---@param entity integer
---@return string?
function Wires:state(entity) end

---@class eventbus.EndpointOptions
---@field admit? fun(token: string, origin: string, applicant: integer): integer|"later"?, string?
---@field export_entity? fun(entity: integer): integer?
---@field import_entity? fun(number: integer, sender: integer?): integer?
---@field budget? integer Bytes of rows that may wait, for each peer and direction.
---@field max_peers? integer
---@field handshake_seconds? number

---@class eventbus.SocketOptions
---@field token? string On a client, what the server's `admit` gets.
---@field timeout_seconds? number
---@field peers_per_address? integer
---@field certificate_file? string
---@field key_file? string
---@field fingerprint? string On a client, what the server's `listen` gave.
---@field authority_file? string
---@field host_name? string
---@field trust_any_server? boolean

---@class eventbus.TableOptions
---@field send_limit? integer Rows that may be pushed in a frame, for each recipient.
---@field take_limit? integer Rows that a server publishes in a frame, for each sender.
---@field window? integer
---@field events? boolean Each row is also queued on the bus, at `eventbus.WORLD`.
---@field events_at? string As `events`, at the entity in this field.
---@field unreliable? boolean
---@field key? string The field for whose each value an unreliable table keeps the newest row.

---@class eventbus.LinkStats
---@field round_trip number In seconds.
---@field loss number From 0 to 1.
---@field backlog integer In bytes.
---@field rejected integer

---@class eventbus.TableStats
---@field problem? string Why rows cannot pass.
---@field rows_in integer
---@field rows_out integer
---@field refused integer
---@field waiting_in integer
---@field waiting_out integer
---@field unresolved integer

---@alias eventbus.Refusal "full"|"busy"|"closed"

---An event table. It has a column for each field, which shows this frame's rows.
---@class eventbus.Table
---@field count integer
---@field sender eventbus.Column Only on a server.
---@field order eventbus.Column Each row's place among its sender's reliable rows.
---@field frame eventbus.Column The sender's frame number.
---@field [string] eventbus.Column
local Table = {}

---Sends a row to the server, or to every user.
---@param ... any A value for each field.
---@return boolean sent
---@return eventbus.Refusal? reason
function Table:push(...) end

---@param users integer|integer[]
---@param ... any
---@return boolean sent
---@return eventbus.Refusal? reason
function Table:push_to(users, ...) end

---@param user integer
---@param ... any
---@return boolean sent
---@return eventbus.Refusal? reason
function Table:push_except(user, ...) end

---@return eventbus.TableStats
function Table:stats() end

function Table:destroy() end

---A server or a client. `<close>` closes it.
---@class eventbus.Endpoint: userdata
local Endpoint = {}

---Declares a table, or with only a name gives one that is declared.
---@param name string
---@param direction? integer `eventbus.TO_SERVER` or `eventbus.TO_CLIENTS`.
---@param fields? { [1]: string, [2]: eventbus.Kind, [3]: integer? }[] Name, kind and most bytes.
---@param options? eventbus.TableOptions
---@return eventbus.Table
function Endpoint:table(name, direction, fields, options) end

---@param address string
---@param port integer Zero takes any that is free.
---@param options? eventbus.SocketOptions
---@return integer port
---@return string fingerprint
function Endpoint:listen(address, port, options) end

---@param address string
---@param port integer
---@param options? eventbus.SocketOptions
---@overload fun(self: eventbus.Endpoint, server: eventbus.Endpoint, options?: { token: string })
function Endpoint:connect(address, port, options) end

---Starts a frame, and replaces every table's rows.
---@param seconds number
function Endpoint:advance(seconds) end

---Sends what has been pushed.
function Endpoint:flush() end

---Waits until the socket has traffic.
---@param seconds number The longest wait.
function Endpoint:poll(seconds) end

---@param message? string
function Endpoint:disconnect(message) end

---@param user integer
---@param message? string
---@return boolean was_connected
function Endpoint:kick(user, message) end

---Answers an applicant to whom the `admit` option said "later".
---@param applicant integer
---@param user integer
---@return boolean admitted
function Endpoint:admit(applicant, user) end

---@param applicant integer
---@param message? string
---@return boolean was_waiting
function Endpoint:refuse(applicant, message) end

---@return integer[]
function Endpoint:users() end

---@param user? integer Needed on a server.
---@return eventbus.LinkStats?
function Endpoint:stats(user) end

---@return string
function Endpoint:dump() end

---Destroys a script's endpoint. An engine's is only given back.
---@param seconds? number The longest wait for peers to confirm their last rows. Default: 1.
---@return boolean confirmed
function Endpoint:close(seconds) end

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
---@param ... any
---@return boolean stopped
function Bus:emit(address, type, fields, ...) end

---As `emit`, and then writes the event's fields back into the table.
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param fields? eventbus.Fields
---@param ... any
---@return boolean stopped
function Bus:deliver(address, type, fields, ...) end

---As `deliver`, at the target, at each of its ancestors, and at `eventbus.WORLD`.
---@param target eventbus.Address
---@param type eventbus.Type|string
---@param fields? eventbus.Fields
---@param ... any
---@return boolean stopped
function Bus:bubble(target, type, fields, ...) end

---Stores an event until the next dispatch.
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param fields? eventbus.Fields
---@param ... any
---@return boolean queued False if the engine says that the entity is dead.
function Bus:enqueue(address, type, fields, ...) end

---As `enqueue`, but replaces a pending event that it queued for this type and address.
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param fields? eventbus.Fields
---@param ... any
---@return boolean queued
function Bus:enqueue_latest(address, type, fields, ...) end

---As `enqueue`, after a delay on the bus's clock.
---@param seconds number
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param fields? eventbus.Fields
---@param options? eventbus.TimerOptions
---@return eventbus.Handle
function Bus:enqueue_after(seconds, address, type, fields, options) end

---Queues all of the events, or none.
---@param targets? integer[] One for each event. Nil sends all to `eventbus.WORLD`.
---@param type eventbus.Type|string
---@param events eventbus.Fields[]
---@return boolean queued
function Bus:enqueue_many(targets, type, events) end

---Emits any name, declared or not. The names of the user interface's events bubble.
---@param address eventbus.Address
---@param name string
---@param values? table<string, eventbus.Value>
---@return boolean stopped
function Bus:emit_named(address, name, values) end

---As `emit`, and keeps a copy for those who come late.
---@param address eventbus.Address
---@param type eventbus.Type|string
---@param fields? eventbus.Fields
---@param ... any
---@return boolean stopped
function Bus:retain(address, type, fields, ...) end

---@param address eventbus.Address
---@param type eventbus.Type|string
---@return table<string, any>?
function Bus:retained(address, type) end

---@param address eventbus.Address
---@param type eventbus.Type|string
---@return boolean existed
function Bus:drop_retained(address, type) end

---@param type eventbus.Type|string
---@param options? eventbus.ReaderOptions
---@return eventbus.Reader
function Bus:reader(type, options) end

---The timer that has this `id`.
---@param id integer
---@return eventbus.Handle
function Bus:timer(id) end

---Cancels the timers and the queued events of one type at an address, or at `eventbus.ANY`.
---@param address eventbus.Address
---@param type eventbus.Type|string
---@return integer cancelled
function Bus:cancel_at(address, type) end

---@param clock integer
---@param scale number Zero pauses the clock.
function Bus:set_time_scale(clock, scale) end

---@param clock integer
---@return number
function Bus:time_scale(clock) end

---Lists the queue and then the timers, at an address or at `eventbus.ANY`.
---@param address eventbus.Address
---@return eventbus.Pending[]
function Bus:pending(address) end

---@return string bytes
function Bus:save() end

---Replaces the bus's data with a save's. A load that fails changes nothing.
---@param bytes string
---@param options? eventbus.LoadOptions
---@return true? loaded
---@return string? why
function Bus:load(bytes, options) end

---Has saves leave a type out.
---@param type eventbus.Type|string
---@param transient boolean
function Bus:set_transient(type, transient) end

---Starts a recording: a save, and then each frame's step and input.
---@param inputs (eventbus.Type|string)[] The types that are the game's input.
function Bus:record(inputs) end

---@return string bytes What has been recorded since the last call.
function Bus:take_recording() end

---@return string bytes The rest of the recording.
function Bus:stop_recording() end

---Loads a recording's save, and holds back live input from then on.
---@param bytes string
---@param options? { skip_unknown: boolean }
---@return true? started
---@return string? why
function Bus:replay(bytes, options) end

---Sends a frame's recorded input.
---@return number? seconds The step to give `update`, or nil if no frame is left.
function Bus:replay_next() end

---@return integer frames How many were replayed.
---@return integer? departed The first that differed from the recording.
function Bus:stop_replay() end

---Call this before each place but the first at which a frame takes input.
function Bus:mark_input() end

---@param hashed boolean
function Bus:hash_frames(hashed) end

---@return integer hash That of the last frame's events, or zero.
function Bus:frame_hash() end

---The engine's wires, or else new ones.
---@param host? eventbus.WiresHost
---@return eventbus.Wires
function Bus:wires(host) end

---@param options? eventbus.EndpointOptions
---@return eventbus.Endpoint
function Bus:server(options) end

---@param options? eventbus.EndpointOptions
---@return eventbus.Endpoint
function Bus:client(options) end

---Calls `callback` at the first update at which `predicate` holds. If it is `repeating`, it does so
---at each change from false to true.
---@param predicate fun(): any
---@param callback fun()
---@param options? eventbus.WatcherOptions
---@return eventbus.Handle
function Bus:watch(predicate, callback, options) end

---Runs a frame: inboxes, timers, watchers, and one dispatch.
---@param seconds number
---@param budget? integer The most queued events to deliver.
function Bus:update(seconds, budget) end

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

---As `despawn`, after the events that are queued now.
---@param entity eventbus.Address
---@return boolean was_alive
function Bus:despawn_later(entity) end

---@param address eventbus.Address
---@return boolean
function Bus:is_dead(address) end

---Says that an address is no entity, so that it is never dead and outlasts `clear_entities`.
---@param address eventbus.Address
---@param permanent boolean
function Bus:set_permanent(address, permanent) end

---Gives back the memory that the bus keeps for reuse.
function Bus:trim() end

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
---@field despawn_due string The name of an event that, queued or timed, despawns its target.
---@field on_connect string The name of an endpoint's event.
---@field on_disconnect string The name of an endpoint's event.
---@field on_backlog string The name of an endpoint's event.
---@field on_mismatch string The name of an endpoint's event.
---@field TO_SERVER integer
---@field TO_CLIENTS integer
---@field BOOL eventbus.Kind
---@field I8 eventbus.Kind
---@field I16 eventbus.Kind
---@field I32 eventbus.Kind
---@field I64 eventbus.Kind
---@field U8 eventbus.Kind
---@field U16 eventbus.Kind
---@field U32 eventbus.Kind
---@field U64 eventbus.Kind
---@field F32 eventbus.Kind
---@field F64 eventbus.Kind
---@field STRING eventbus.Kind
---@field ENTITY eventbus.Kind
---@field VEC3 eventbus.Kind
---@field COLOR eventbus.Kind
---@field VALUE eventbus.Kind Any Lua value. Only events have it.
---@field BYTES eventbus.Kind A string of any bytes. Only tables have it.
local eventbus = {}

---@param options? eventbus.BusOptions
---@return eventbus.Bus
function eventbus.new(options) end

---Declares a type by its fields' defaults or kinds. A bare number is an f64, or takes the kind of
---the engine's field. A list of `{ name, kind, default }` also gives the fields an order.
---@param name string
---@param fields? table<string, eventbus.FieldForm>|eventbus.FieldForm[][]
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

---The observer that is hearing this event.
---@param event eventbus.Event
---@return eventbus.Handle
function eventbus.observer(event) end

---The timer that sent this event, if one did.
---@param event eventbus.Event
---@return eventbus.Handle? timer
---@return number? late In seconds.
---@return integer? skipped The firings that a stall skipped.
function eventbus.firing(event) end

---@param x number
---@param y number
---@param z? number
---@return eventbus.Vec3
function eventbus.vec3(x, y, z) end

---@param r number
---@param g number
---@param b number
---@return eventbus.Color
function eventbus.color(r, g, b) end

---The `reason` of an `on_disconnect` event, in a few words.
---@param reason integer
---@return string
function eventbus.reason_name(reason) end

return eventbus
