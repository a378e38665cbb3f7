// What the files of the Lua module share.
//
// Lua raises errors by longjmp, and any allocation may raise. So a method does all that can raise
// before or after its call into the bus, and a callback touches Lua only under lua_pcall() or in
// ways that cannot allocate. An allocation may also run a finalizer that closes the bus, so a
// method makes its objects first and asks for the bus afterwards.
#ifndef EB_LUA_BINDING_H
#define EB_LUA_BINDING_H

#include <eventbus/eventbus.h>
#include <eventbus/lua.h>

#include <lauxlib.h>
#include <lua.h>

// A kind of userdata. Its metatable is found by this struct's address and not by a name, because
// a state may hold two copies of the module: the engine's, and one that a script required.
typedef struct eb_lua_class {
    const char *name;
    const luaL_Reg *metamethods;
    const luaL_Reg *const *methods; // Lists that end in NULL, or NULL.
} eb_lua_class;

extern const eb_lua_class eb_lua_event_class;

// The event of a sleeper's timer. It holds a pointer, so scripts may not name it.
#define EB_LUA_ALARM "eb.lua.alarm"

// The slots of a link's vault.
enum {
    EB_LUA_REFS = 1,   // Callbacks, parked coroutines and errors on their way, by luaL_ref().
    EB_LUA_CHAINS,     // For each address, the first of its hooks.
    EB_LUA_LAYOUTS,    // The eb_lua_layout of each descriptor that scripts have met.
    EB_LUA_PARENTS,    // The `parents` option, or nil.
    EB_LUA_EVENT_META, // The metatable of borrowed events.
    EB_LUA_LINKS,      // The registry's table of the links to engines' buses, by address.
};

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
    size_t calls;                 // Calls in flight, in either direction.
    eb_observer waker;            // Hears the timers of sleeping coroutines.
    bool owned;
} eb_lua_link;

// Pushes a slot of the vault.
static inline void eb_lua_push_slot(const eb_lua_link *link, lua_State *L, int slot) {
    lua_pushvalue(link->vault, slot);
    lua_xmove(link->vault, L, 1);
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

typedef struct eb_lua_option {
    const char *name;
    int type; // LUA_TNUMBER means an integer, and LUA_TNONE anything.
} eb_lua_option;

// luaL_error(), for a compiler and a reader who should know that it does not return.
_Noreturn void eb_lua_raise(lua_State *L, const char *format, ...);
// Raises if the status is an error. `subject` says what failed.
void eb_lua_check_status(lua_State *L, eb_status status, const char *subject);
// Raises for a registration that gave no handle, and so no status.
_Noreturn void eb_lua_refuse(lua_State *L, const char *subject);
// The bus at `index`, open or closed. A method has its own at 1.
eb_lua_link *eb_lua_check_link(lua_State *L, int index);
// The link's bus. Raises if it is closed.
eb_bus *eb_lua_bus(lua_State *L, const eb_lua_link *link);
eb_address eb_lua_check_address(lua_State *L, int index);
double eb_lua_check_seconds(lua_State *L, int index);
// The string at `index`, or NULL if it is no string or holds a zero byte. This never allocates.
const char *eb_lua_to_text(lua_State *L, int index);
// Checks an optional table against a list that ends in a NULL name, and pushes each option or
// nil. Returns the index of the first.
int eb_lua_push_options(lua_State *L, int index, const eb_lua_option *options);
// Pushes the class's metatable, which scripts cannot reach.
void eb_lua_push_class(lua_State *L, const eb_lua_class *kind);
// Gives the value on top of the stack its class.
void eb_lua_set_class(lua_State *L, const eb_lua_class *kind);
// The userdata at `index`, of either copy of the module. Raises if its class has another name.
void *eb_lua_check_class(lua_State *L, int index, const eb_lua_class *kind, const char *expected);

// call.c

// Where the errors of callbacks go during one call from a script into the bus.
typedef struct eb_lua_catcher {
    eb_catcher base;
    eb_catcher *outer;
    eb_bus *bus;
    lua_State *L;
    struct eb_lua_loan *loan;   // What an emit lends its observers, or NULL.
    struct eb_lua_event *event; // The userdata for that.
    int event_index;            // Its place on the stack. The message handler follows it.
    int error; // A reference to the first error, LUA_REFNIL if it was lost, or LUA_NOREF.
} eb_lua_catcher;

// One call from the bus into Lua.
typedef struct eb_lua_call {
    eb_lua_link *link;
    eb_catcher *catcher;
    const char *name; // The event and the address, for the log.
    eb_address address;
} eb_lua_call;

// Pops a value into the link's references. This may raise.
int eb_lua_ref(const eb_lua_link *link, lua_State *L);
// These two bracket a call into the bus. The second raises the first error of any callback.
void eb_lua_enter(lua_State *L, eb_lua_link *link, eb_lua_catcher *catcher);
void eb_lua_leave(eb_lua_link *link, eb_lua_catcher *catcher);
// The catcher, if it is one of this link's.
static inline eb_lua_catcher *eb_lua_own_catcher(const eb_lua_link *link, eb_catcher *catcher) {
    return catcher != NULL && catcher->binding == (uintptr_t)link ? (eb_lua_catcher *)catcher
                                                                  : NULL;
}
// A message handler that adds a traceback to a string, once.
int eb_lua_add_traceback(lua_State *L);
// Pops an error, and hands it to the script that called the bus or else to the log.
void eb_lua_report(const eb_lua_call *call, lua_State *L);
// Runs `body` protected, with `argument` as a light userdata. Reports an error and returns false.
bool eb_lua_run(const eb_lua_call *call, lua_CFunction body, void *argument);

// layout.c

// What a link knows of one of its bus's descriptors. It lives as long as the link.
typedef struct eb_lua_layout {
    const eb_type *type;
    bool scripted;    // A script of this state declared it.
    size_t observers; // Those that were given a declaration. Scripts cannot replace it under them.
    const void *keys[]; // Each field's name as a Lua string, which a user value keeps alive.
} eb_lua_layout;

eb_lua_layout *eb_lua_find_layout(lua_State *L, eb_lua_link *link, const eb_type *type);
// The field whose name has the text of the key at `index`. Raises if there is none.
const eb_field *eb_lua_search_field(lua_State *L, const eb_type *type, int index);

// The layout of one of the bus's own descriptors, made now if need be.
static inline eb_lua_layout *eb_lua_layout_of(lua_State *L, eb_lua_link *link,
                                              const eb_type *type) {
    return link->recent != NULL && link->recent->type == type ? link->recent
                                                              : eb_lua_find_layout(L, link, type);
}

// As eb_lua_search_field(). Lua has one copy of each short string, so an address is usually enough.
static inline const eb_field *eb_lua_check_field(lua_State *L, const eb_lua_layout *layout,
                                                 int index) {
    const void *key = lua_topointer(L, index);
    for (size_t i = 0; i < layout->type->field_count; i++) {
        if (layout->keys[i] == key) {
            return &layout->type->fields[i];
        }
    }
    return eb_lua_search_field(L, layout->type, index);
}

// type.c

// A type argument: a declaration or a name.
typedef struct eb_lua_type {
    const char *name;
    struct eb_lua_declaration *declaration; // NULL for a name.
    int index;
} eb_lua_type;

int eb_lua_declare(lua_State *L);
eb_lua_type eb_lua_check_type(lua_State *L, int index);
// The type's layout, declared now if need be. NULL for a name that the bus does not know.
eb_lua_layout *eb_lua_bind(lua_State *L, eb_lua_link *link, eb_lua_type type);
// Fills `event` with the defaults of what eb_lua_bind() just returned.
void eb_lua_make(eb_lua_type type, const eb_type *bound, void *event);

// field.c

// Stores the value at `index`, borrowing a string, and returns it. Raises if it does not fit.
eb_value eb_lua_set_field(lua_State *L, const char *type_name, const eb_field *field, void *event,
                          int index);
// Stores each entry of the table at `index`. Its strings are left on the stack, to keep them alive.
void eb_lua_set_fields(lua_State *L, const eb_lua_layout *layout, void *event, int index);
void eb_lua_push_field(lua_State *L, const eb_field *field, const void *event);

// event.c

// An event, for the length of one observer's call.
typedef struct eb_lua_loan {
    eb_context *ctx;
    void *data;
    const eb_lua_layout *layout;
    bool keeps_strings; // Written strings go to a user value, and so outlive the delivery.
} eb_lua_loan;

// The userdata that scripts know as an event. It is garbage after each delivery, so it is small.
typedef struct eb_lua_event {
    const eb_lua_loan *loan; // NULL outside an observer's call.
} eb_lua_event;

// Pushes an event that has no loan yet.
static inline eb_lua_event *eb_lua_new_event(lua_State *L, const eb_lua_link *link,
                                             bool keeps_strings) {
    eb_lua_event *event = lua_newuserdatauv(L, sizeof *event, keeps_strings);
    event->loan = NULL;
    eb_lua_push_slot(link, L, EB_LUA_EVENT_META);
    lua_setmetatable(L, -2);
    return event;
}

// The loan of the event at `index`. Raises if its call has ended.
const eb_lua_loan *eb_lua_check_event(lua_State *L, int index);
// Pushes a table of the fields. A delivery must be in flight, to keep `type` alive.
void eb_lua_push_copy(lua_State *L, const eb_type *type, const void *event);
extern const luaL_Reg eb_lua_event_functions[];

// hook.c

typedef enum eb_lua_kind { EB_LUA_OBSERVER, EB_LUA_WATCHER, EB_LUA_TIMER } eb_lua_kind;

// The `.user` of all that a script registers. It is in the bus's memory, because its `.destroy`
// may have to wait until after the state is closed.
typedef struct eb_lua_hook {
    eb_lua_link *link; // NULL once the link is closed.
    eb_bus *bus;
    struct eb_lua_hook *previous; // The chain of an observer's address. Others are at EB_ANY.
    struct eb_lua_hook *next;
    eb_lua_layout *layout; // The one that counts it among its observers, or NULL.
    eb_address address;
    uint64_t id;
    eb_lua_kind kind;
    int callback; // A function, a coroutine, or a table of the two functions of a watcher.
    char name[];  // An observer's event.
} eb_lua_hook;

// What a script holds of an observer, a watcher or a timer.
typedef struct eb_lua_handle {
    eb_lua_link *link;
    uint64_t id;
    eb_lua_kind kind;
} eb_lua_handle;

// Pushes an empty handle. The bus must be at index 1.
eb_lua_handle *eb_lua_new_handle(lua_State *L, eb_lua_kind kind);
// Makes a hook that holds the value at `callback`, or nothing for 0. Nothing may raise between
// this and eb_lua_commit_hook().
eb_lua_hook *eb_lua_new_hook(lua_State *L, const eb_lua_handle *handle, eb_address address,
                             const char *name, int callback);
// Records the id that the bus gave. If that is zero, frees the hook and returns false.
bool eb_lua_commit_hook(eb_lua_hook *hook, eb_lua_handle *handle, uint64_t id);
// The `.destroy` of every hook.
void eb_lua_free_hook(void *user);
eb_lua_hook *eb_lua_first_hook(const eb_lua_link *link, eb_address address);
bool eb_lua_cancel(eb_bus *bus, eb_lua_kind kind, uint64_t id);
// Removes all of a link's hooks from `bus`.
void eb_lua_drop_hooks(eb_lua_link *link, eb_bus *bus);

// observe.c

// Registers an observer of the type at index 3, whose hook holds the value at `callback`.
void eb_lua_add_observer(lua_State *L, eb_lua_handle *handle, int callback, eb_raw_callback thunk,
                         eb_observer_options options);

// frame.c

// The options of a timer or a watcher: `owner` and `repeating`.
extern const eb_lua_option eb_lua_frame_options[];

// The methods of a bus, by file.
extern const luaL_Reg eb_lua_observe_methods[];
extern const luaL_Reg eb_lua_send_methods[];
extern const luaL_Reg eb_lua_frame_methods[];
extern const luaL_Reg eb_lua_wait_methods[];

#endif
