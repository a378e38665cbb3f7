// What the files of the Lua module share.
//
// Lua raises errors by longjmp, and any allocation may raise. So a method does all that can raise
// before or after its call into the bus, and a callback touches Lua only under lua_pcall() or in
// ways that cannot allocate. An allocation may also run a finalizer that closes the bus, so a
// method makes its objects first and asks for the bus afterwards.
#ifndef EB_LUA_BINDING_H
#define EB_LUA_BINDING_H

#include "dialect.h"

#include <eventbus/eventbus.h>
#include <eventbus/lua.h>
#include <eventbus/save.h>

// A kind of userdata. Its metatable is found by this struct's address and not by a name, because
// a state may hold two copies of the module: the engine's, and one that a script required.
typedef struct eb_lua_class {
    const char *name;
    const luaL_Reg *metamethods;
    const luaL_Reg *const *methods; // Lists that end in NULL, or NULL.
    void (*finish)(lua_State *L);   // Adds to the table of methods on top of the stack, or NULL.
} eb_lua_class;

// The event of a sleeper's timer. It holds a pointer, so scripts may not name it.
#define EB_LUA_ALARM "eb.lua.alarm"

// The registry's table of the latest declaration of each name.
#define EB_LUA_TYPES_KEY "eventbus.types"

// The slots of a link's vault.
enum {
    EB_LUA_REFS = 1,   // Callbacks, parked coroutines and errors on their way, by luaL_ref().
    EB_LUA_LAYOUTS,    // The eb_lua_layout of each descriptor that scripts have met.
    EB_LUA_SELF,       // The link's own userdata.
    EB_LUA_PARENTS,    // The `parents` option, or nil.
    EB_LUA_COMPONENTS, // The function behind a despawn event's `get`, or nil.
    EB_LUA_WIRES,      // What bus:wires() gives, or nil.
    EB_LUA_EVENT_META, // The metatable of borrowed events.
    EB_LUA_LINKS,     // The registry's table of the links to the buses that C knows of, by address.
    EB_LUA_TYPES,     // The table at EB_LUA_TYPES_KEY.
    EB_LUA_TRACEBACK, // eb_lua_add_traceback(). LuaJIT allocates to push a C function.
    EB_LUA_DO_JOB,    // eb_lua_do_job().
};

// A chain of callbacks, each of which is running inside the last.
typedef struct eb_lua_chain {
    uintptr_t frame; // Where the innermost is on the C stack, or zero.
    size_t bytes;    // How far that is from the outermost.
    size_t length;
} eb_lua_chain;

// The userdata that scripts know as a bus: one state's link to one eb_bus.
typedef struct eb_lua_link {
    uintptr_t seal;
    eb_bus *bus; // NULL once it is closed.
    // A thread that never runs. Its stack holds values that C can reach without the registry,
    // which would keep alive a bus whose observers capture it.
    lua_State *vault;
    lua_State *spare;             // For the module's own brief protected calls.
    lua_State *main;              // The source of debug hooks.
    struct eb_lua_runner *idle;   // Threads for callbacks whose caller is not Lua.
    struct eb_lua_layout *recent; // The layout that was last asked for, or NULL.
    struct eb_lua_hook **buckets; // The observers' hooks, by address and name.
    size_t bucket_count;          // Zero or a power of two.
    size_t observers;
    struct eb_lua_hook *others; // The rest of the hooks.
    size_t calls;               // Calls in flight, in either direction.
    eb_lua_chain chain;
    size_t save_size;              // That of the last save, as a guess at the next.
    struct eb_lua_hook *recording; // The one that a script started, or NULL.
    struct eb_lua_hook *replay;    // Likewise.
    eb_buffer recorded;            // What the script has not taken yet.
    eb_observer waker;             // Hears the timers of sleeping coroutines.
    eb_bus *own_bus;               // The bus, if a script made it, until it is destroyed.
    bool registered;               // It is in EB_LUA_LINKS, and so is not collected.
} eb_lua_link;

// Pushes a slot of the vault.
static inline void eb_lua_push_slot(const eb_lua_link *link, lua_State *L, int slot) {
    lua_pushvalue(link->vault, slot);
    lua_xmove(link->vault, L, 1);
}

// Pops a value into a slot of the vault.
static inline void eb_lua_set_slot(const eb_lua_link *link, lua_State *L, int slot) {
    lua_xmove(L, link->vault, 1);
    lua_replace(link->vault, slot);
}

// Pushes what eb_lua_ref() stored.
static inline void eb_lua_push_ref(const eb_lua_link *link, lua_State *L, int ref) {
    lua_rawgeti(link->vault, EB_LUA_REFS, ref);
    lua_xmove(link->vault, L, 1);
}

// A bus and a declaration start with a seal, which is quicker to check than a metatable. It is made
// from the object's address, so that a script cannot write one into another library's userdata.
enum { EB_LUA_LINK_SEAL = 0x2e4b1c67, EB_LUA_TYPE_SEAL = 0x5a90d3e1 };

static inline uintptr_t eb_lua_seal(const void *object, uintptr_t kind) {
    return (uintptr_t)object ^ kind;
}

// The userdata at `index` if it has this seal, or NULL.
static inline void *eb_lua_unseal(lua_State *L, int index, uintptr_t kind) {
    uintptr_t *seal = lua_touserdata(L, index);
    const bool readable = seal != NULL && lua_rawlen(L, index) >= sizeof *seal;
    return readable && *seal == eb_lua_seal(seal, kind) ? seal : NULL;
}

// arguments.c

// What an option may take, besides a Lua type. LUA_TNONE is anything.
enum { EB_LUA_INT = 100, EB_LUA_COUNT, EB_LUA_ADDRESS, EB_LUA_SECONDS, EB_LUA_BYTES };

typedef struct eb_lua_option {
    const char *name;
    int type;
} eb_lua_option;

// luaL_error(), for a compiler and a reader who should know that it does not return.
_Noreturn void eb_lua_raise(lua_State *L, const char *format, ...);
_Noreturn void eb_lua_raise_type(lua_State *L, int index, const char *expected);
_Noreturn void eb_lua_raise_status(lua_State *L, eb_status status, const char *subject);
// Raises for a registration that gave no handle, and so no status.
_Noreturn void eb_lua_refuse(lua_State *L, const char *subject);

// Makes sure of as much stack as a C function starts with.
static inline void eb_lua_make_room(lua_State *L) {
    if (!lua_checkstack(L, LUA_MINSTACK)) {
        eb_lua_raise(L, "not enough memory for Lua's stack");
    }
}

// Raises if the status is an error. `subject` says what failed.
static inline void eb_lua_check_status(lua_State *L, eb_status status, const char *subject) {
    if (status < 0) {
        eb_lua_raise_status(L, status, subject);
    }
}

// The bus at `index`, open or closed. A method has its own at 1.
static inline eb_lua_link *eb_lua_check_link(lua_State *L, int index) {
    eb_lua_link *link = eb_lua_unseal(L, index, EB_LUA_LINK_SEAL);
    if (link == NULL) {
        eb_lua_raise_type(L, index, "eventbus.Bus");
    }
    return link;
}

// The link's bus. Raises if it is closed.
static inline eb_bus *eb_lua_bus(lua_State *L, const eb_lua_link *link) {
    if (link->bus == NULL) {
        eb_lua_raise(L, "the bus is closed");
    }
    return link->bus;
}

// The address at `index`, or EB_WORLD if the value is none.
eb_address eb_lua_to_address(lua_State *L, int index);
eb_address eb_lua_check_entity(lua_State *L, int index);
// Pushes an address, or nil for EB_WORLD.
void eb_lua_push_entity(lua_State *L, eb_address entity);
double eb_lua_check_seconds(lua_State *L, int index);
bool eb_lua_check_boolean(lua_State *L, int index);
// An integer from 0 to INT_MAX.
size_t eb_lua_check_count(lua_State *L, int index);
// The string at `index`, or NULL if it is no string or holds a zero byte. This never allocates.
const char *eb_lua_to_text(lua_State *L, int index);
const char *eb_lua_check_text(lua_State *L, int index);
// Checks an optional table against a list that ends in a NULL name, and pushes each option or
// nil. Returns the index of the first.
int eb_lua_push_options(lua_State *L, int index, const eb_lua_option *options);
// Pushes a copy of a list of addresses, and returns it.
const eb_address *eb_lua_check_addresses(lua_State *L, int index, size_t *count);
size_t eb_lua_count_entries(lua_State *L, int table);
// Sets a field of the table on top of the stack.
void eb_lua_set_count(lua_State *L, const char *name, uint64_t count);

// What an eb_output has been given. Its hook cannot raise, so it cannot grow a Lua buffer.
typedef struct eb_lua_text {
    char *bytes;
    size_t room;
    size_t size; // More than `room` if bytes were left out.
} eb_lua_text;

bool eb_lua_add_text(void *text, const char *bytes, size_t size);
// Makes room for a try at writing a text, which starts with only a guess at its size. Once all of
// it has fitted, this pushes it as a string instead.
bool eb_lua_needs_room(lua_State *L, eb_lua_text *text);

// Pops a value into the list at `list`, which keeps it alive.
void eb_lua_keep(lua_State *L, int list);
// Pushes the class's metatable, which scripts cannot reach.
void eb_lua_push_class(lua_State *L, const eb_lua_class *kind);
// Pushes a zeroed userdata of a class. Its one user value is the value at `kept`, unless that is 0.
void *eb_lua_new_object(lua_State *L, const eb_lua_class *kind, size_t size, int kept);
// The userdata at `index`, of either copy of the module, or NULL if its class has another name.
void *eb_lua_test_class(lua_State *L, int index, const eb_lua_class *kind);
void *eb_lua_check_class(lua_State *L, int index, const eb_lua_class *kind);

// call.c

// Where the errors of callbacks go during one call from a script into the bus.
typedef struct eb_lua_catcher {
    eb_catcher base;
    eb_catcher *outer;
    eb_bus *bus;
    lua_State *L;
    struct eb_lua_loan *loan;   // What an emit lends its observers, or NULL.
    struct eb_lua_event *event; // The userdata for that, or NULL if they must run as any callback.
    int event_index;            // Its place on the stack. The message handler follows it.
    int error; // A reference to the first error, LUA_REFNIL if it was lost, or LUA_NOREF.
} eb_lua_catcher;

// One call from the bus into Lua.
typedef struct eb_lua_call {
    eb_lua_link *link;
    eb_bus *bus;
    eb_catcher *catcher;
    const char *name; // The event and the address, for the log.
    eb_address address;
} eb_lua_call;

// Work that may raise. It starts on an empty stack.
typedef void (*eb_lua_body)(lua_State *L, void *argument);

// Lua allows a thread some 200 nested C calls, and a script's pcall() can hide that it has met that
// limit. So only a chain's first callbacks share their caller's thread.
enum { EB_LUA_SHORT_CHAIN = 8 };

// Pops a value into the link's references. This may raise.
int eb_lua_ref(const eb_lua_link *link, lua_State *L);
_Noreturn void eb_lua_rethrow(const eb_lua_link *link, const eb_lua_catcher *catcher);

// These two bracket a call into the bus. The second raises the first error of any callback.
static inline void eb_lua_enter(lua_State *L, eb_lua_link *link, eb_lua_catcher *catcher) {
    eb_bus *bus = eb_lua_bus(L, link);
    *catcher = (eb_lua_catcher){.base = {(uintptr_t)link}, .bus = bus, .L = L, .error = LUA_NOREF};
    catcher->outer = eb_swap_catcher(bus, &catcher->base);
    link->calls++;
}

static inline void eb_lua_leave(eb_lua_link *link, const eb_lua_catcher *catcher) {
    link->calls--;
    eb_swap_catcher(catcher->bus, catcher->outer);
    if (catcher->error != LUA_NOREF) {
        eb_lua_rethrow(link, catcher);
    }
}

// The catcher, if it is one of this link's.
static inline eb_lua_catcher *eb_lua_own_catcher(const eb_lua_link *link, eb_catcher *catcher) {
    return catcher != NULL && catcher->binding == (uintptr_t)link ? (eb_lua_catcher *)catcher
                                                                  : NULL;
}

// Adds the caller's frame to the link's chain, and returns the chain to put back afterwards.
eb_lua_chain eb_lua_extend_chain(eb_lua_link *link);
// A message handler that adds a traceback to a string, once.
int eb_lua_add_traceback(lua_State *L);
int eb_lua_do_job(lua_State *L);
// Pops an error, and hands it to the script that called the bus or else to the log.
void eb_lua_report(const eb_lua_call *call, lua_State *L);
// Runs `body` protected. Reports an error and returns false.
bool eb_lua_run(const eb_lua_call *call, eb_lua_body body, void *argument);

// hook.c

// The `.user` of all that a script registers. It is in the bus's memory, because its `.destroy`
// may have to wait until after the state is closed.
typedef struct eb_lua_hook {
    eb_lua_link *link; // NULL once the link is closed.
    eb_bus *bus;
    const struct eb_lua_kind *kind;
    struct eb_lua_hook **previous; // What points to it in its list.
    struct eb_lua_hook *next;
    struct eb_lua_layout *layout; // The one that counts it among its observers, or NULL.
    struct eb_lua_wait *wait;     // The wait that it is a part of, or NULL.
    void *subject;                // The kind's own. For an observer, the identity of its function.
    eb_address address;
    uint64_t id;
    int callback; // A reference to the Lua value that it holds.
    bool held;    // Its registration is still running, and will free it.
    char name[];  // An observer's event, or an action's own.
} eb_lua_hook;

// What a hook stands for.
typedef struct eb_lua_kind {
    // Takes it off the bus, which then frees the hook. NULL if it may stay.
    void (*remove)(eb_lua_hook *hook);
} eb_lua_kind;

// An observer's hook can be found by its address and name.
extern const eb_lua_kind eb_lua_observer_kind;

// Makes a hook that holds the value at `callback`, or nothing for 0. Nothing may raise until the
// bus has it or it is freed.
eb_lua_hook *eb_lua_new_hook(lua_State *L, eb_lua_link *link, const eb_lua_kind *kind,
                             eb_address address, const char *name, int callback);
// Records the id that the bus gave, and returns it. If it is zero, this frees the hook.
uint64_t eb_lua_commit_hook(eb_lua_hook *hook, uint64_t id);
// The `.destroy` of every hook.
void eb_lua_free_hook(void *user);
// The next of the link's observers of this name at this address, or for NULL the first.
eb_lua_hook *eb_lua_next_observer(const eb_lua_link *link, eb_address address, const char *name,
                                  const eb_lua_hook *after);
// A layer's `trim`, for a link.
void eb_lua_trim_hooks(void *link);
// Removes all of a link's hooks from `bus`. Scripts may run only if `end_waits` is set.
void eb_lua_drop_hooks(eb_lua_link *link, eb_bus *bus, bool end_waits);

// Whether a registration failed because its address or its owner is dead, which is no error.
static inline bool eb_lua_is_gone(eb_bus *bus, eb_address address, eb_address owner) {
    return eb_is_dead(bus, address) || eb_is_dead(bus, owner);
}

// handle.c

// What a script holds of an observer, a watcher or a timer.
typedef struct eb_lua_handle {
    eb_lua_link *link;
    uint64_t id;
    enum eb_lua_role { EB_LUA_OBSERVER, EB_LUA_WATCHER, EB_LUA_TIMER } role;
} eb_lua_handle;

extern const eb_lua_kind eb_lua_watcher_kind;
extern const eb_lua_kind eb_lua_timer_kind;

eb_lua_handle *eb_lua_new_handle(lua_State *L, eb_lua_link *link, enum eb_lua_role role,
                                 uint64_t id);
extern const luaL_Reg eb_lua_handle_functions[];

// timer.c

// A clock's number, or nil for 0.
unsigned eb_lua_check_clock(lua_State *L, int index);

// save.c

// Raises for a save that failed, with the field that is the cause if it can tell.
_Noreturn void eb_lua_raise_unsaved(lua_State *L, const eb_lua_link *link, eb_status status,
                                    const char *verb);
// Has the bus know every type that the state has declared, as a load needs.
void eb_lua_bind_all(lua_State *L, eb_lua_link *link);
// Pushes the outcome of a load, and returns the number of its values.
int eb_lua_push_loaded(lua_State *L, eb_status status, const char *verb);

// observe.c

// Makes the hook of an observer of the address and the type at indices 2 and 3.
eb_lua_hook *eb_lua_new_observer(lua_State *L, int callback);
// Registers that, and returns its id. That is zero if its address or its owner is dead.
uint64_t eb_lua_add_observer(lua_State *L, eb_lua_hook *hook, eb_raw_callback thunk,
                             eb_observer_options options);

// wait.c

// Replaces the function at `index` with one that runs it as a coroutine.
void eb_lua_make_async(lua_State *L, int index);
// One of a wait's hooks is gone. With the last, a coroutine that still waits is ended.
void eb_lua_leave_wait(struct eb_lua_wait *wait, eb_bus *bus);
void eb_lua_add_wait_methods(lua_State *L);

// The methods of a bus, by file.
extern const luaL_Reg eb_lua_observe_methods[];
extern const luaL_Reg eb_lua_send_methods[];
extern const luaL_Reg eb_lua_frame_methods[];
extern const luaL_Reg eb_lua_timer_methods[];
extern const luaL_Reg eb_lua_reader_methods[];
extern const luaL_Reg eb_lua_save_methods[];
extern const luaL_Reg eb_lua_replay_methods[];
extern const luaL_Reg eb_lua_wires_methods[];
extern const luaL_Reg eb_lua_endpoint_methods[];

#endif
