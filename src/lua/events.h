// What the files of the Lua module share about values, types and events.
#ifndef EB_LUA_EVENTS_H
#define EB_LUA_EVENTS_H

#include "binding.h"

// value.c

// Reads a value for a field of this kind, or of any for EB_KIND_ANY. It borrows a string.
bool eb_lua_to_value(lua_State *L, int index, eb_kind kind, eb_value *value);
void eb_lua_push_value(lua_State *L, eb_value value);
// The value at `index`, for a message. This may push.
const char *eb_lua_describe(lua_State *L, int index);
// Pushes a constant such as eventbus.F32.
void eb_lua_push_kind(lua_State *L, eb_kind kind);
// Reads such a constant, or a kind's name.
bool eb_lua_to_kind(lua_State *L, int index, eb_kind *kind);
extern const luaL_Reg eb_lua_value_functions[];

// box.c

// Declares a type that has a field of EB_KIND_ANY, or returns NULL.
const eb_type *eb_lua_declare_boxed(eb_bus *bus, const char *name, const eb_field_desc *fields,
                                    size_t count);
bool eb_lua_is_boxed(const eb_type *type);
// Puts the value at `index` in a field of EB_KIND_ANY. The event holds it until it is dropped.
void eb_lua_box(lua_State *L, eb_lua_link *link, const eb_field *field, void *event, int index);
void eb_lua_unbox(lua_State *L, const eb_lua_link *link, const eb_field *field, const void *event);
// Lets go of the values of an event that the bus did not store.
void eb_lua_drop_boxes(void *event);

// layout.c

// A field, and its name as a Lua string.
typedef struct eb_lua_field {
    const void *key;
    eb_field field;
} eb_lua_field;

// What a link knows of one of its bus's descriptors. It lives as long as the link, which may be
// longer than the bus, so it has its own copy of the names.
typedef struct eb_lua_layout {
    const eb_type *type;
    eb_lua_link *link;
    const char *name;
    bool scripted;    // A script of this state declared it.
    bool retired;     // Its link is closed, so another link and type may have their addresses.
    bool boxed;       // It can hold Lua values.
    bool loose;       // It has no fields of its own, and carries the values of eb_emit_named().
    size_t observers; // Those that were given a declaration. Scripts cannot replace it under them.
    size_t count;
    eb_lua_field fields[];
} eb_lua_layout;

eb_lua_layout *eb_lua_find_layout(lua_State *L, eb_lua_link *link, const eb_type *type);
void eb_lua_retire_layouts(const eb_lua_link *link);
// The field that has this name, or NULL.
const eb_lua_field *eb_lua_find_field(const eb_lua_layout *layout, const char *name);
// The field whose name has the text of the key at `index`. Raises if there is none.
const eb_lua_field *eb_lua_search_field(lua_State *L, const eb_lua_layout *layout, int index);

// The layout of one of the bus's own descriptors, made now if need be.
static inline eb_lua_layout *eb_lua_layout_of(lua_State *L, eb_lua_link *link,
                                              const eb_type *type) {
    return link->recent != NULL && link->recent->type == type ? link->recent
                                                              : eb_lua_find_layout(L, link, type);
}

// Lua has one copy of each short string, so an address is usually enough. NULL if it is not.
static inline const eb_lua_field *eb_lua_spot_field(lua_State *L, const eb_lua_layout *layout,
                                                    int index) {
    const void *key = lua_topointer(L, index);
    for (size_t i = 0; i < layout->count; i++) {
        if (layout->fields[i].key == key) {
            return &layout->fields[i];
        }
    }
    return NULL;
}

static inline const eb_lua_field *eb_lua_check_field(lua_State *L, const eb_lua_layout *layout,
                                                     int index) {
    const eb_lua_field *field = eb_lua_spot_field(L, layout, index);
    return field != NULL ? field : eb_lua_search_field(L, layout, index);
}

// field.c

void eb_lua_set_any_field(lua_State *L, const char *type_name, const eb_field *field, void *event,
                          int index);
void eb_lua_push_any_field(lua_State *L, const eb_lua_layout *layout, const eb_field *field,
                           const void *event);

#define EB_LUA_STORE(type, value) (memcpy(at, &(type){(type)(value)}, sizeof(type)), true)
#define EB_LUA_LOAD(type) (*(const type *)memcpy(&(type){0}, at, sizeof(type)))

// Most fields get a small number, which needs no check and no call into the bus.
static inline bool eb_lua_store_small(lua_State *L, int index, eb_kind kind, void *at) {
    if (lua_type(L, index) != LUA_TNUMBER) {
        return false;
    }
    const double number = lua_tonumber(L, index);
    return fabs(number) <= 0x1p24 &&
           (kind == EB_KIND_F32   ? EB_LUA_STORE(float, number)
            : kind == EB_KIND_F64 ? EB_LUA_STORE(double, number)
                                  : (kind == EB_KIND_I32 || (kind == EB_KIND_U32 && number >= 0)) &&
                                        (int32_t)number == number && EB_LUA_STORE(int32_t, number));
}

// Stores the value at `index`, borrowing a string. Raises if it does not fit.
static inline void eb_lua_set_field(lua_State *L, const char *type_name, const eb_field *field,
                                    void *event, int index) {
    if (!eb_lua_store_small(L, index, field->kind, (char *)event + field->offset)) {
        eb_lua_set_any_field(L, type_name, field, event, index);
    }
}

// Only a field of EB_KIND_ANY needs `layout`.
static inline void eb_lua_push_field(lua_State *L, const eb_lua_layout *layout,
                                     const eb_field *field, const void *event) {
    const char *at = (const char *)event + field->offset;
    switch (field->kind) {
    case EB_KIND_F32:
        lua_pushnumber(L, EB_LUA_LOAD(float));
        break;
    case EB_KIND_F64:
        lua_pushnumber(L, EB_LUA_LOAD(double));
        break;
    case EB_KIND_I32:
        eb_lua_push_integer(L, EB_LUA_LOAD(int32_t));
        break;
    case EB_KIND_U32:
        eb_lua_push_natural(L, EB_LUA_LOAD(uint32_t));
        break;
    case EB_KIND_U64:
    case EB_KIND_ENTITY:
        eb_lua_push_natural(L, EB_LUA_LOAD(uint64_t));
        break;
    default:
        eb_lua_push_any_field(L, layout, field, event);
        break;
    }
}

// Pushes a table of the fields.
void eb_lua_push_fields(lua_State *L, const eb_lua_layout *layout, const void *event);

// column.c

typedef struct eb_lua_batch {
    size_t count;
    const void *items;
} eb_lua_batch;

typedef struct eb_lua_column {
    // Its batch as it is now. Raises if its owner is closed.
    eb_lua_batch (*find)(lua_State *L, const struct eb_lua_column *column);
    void *owner;
    const char *owner_name;
    int which; // For `find`.
    eb_field field;
    size_t stride;
    const eb_lua_layout *layout; // That of a batch of events. NULL in an event table.
} eb_lua_column;

// The userdata at `owner` becomes its owner, and must keep alive all that it points to.
void eb_lua_push_column(lua_State *L, eb_lua_column column, int owner);

// declaration.c

typedef struct eb_lua_declared {
    eb_field_desc desc;
    bool any_number; // No kind was given, so it binds to a C field of any numeric kind.
    bool has_default;
    bool overrides;         // The bound field has another default.
    const eb_field *actual; // The bound field.
} eb_lua_declared;

// What eventbus.event() gives. It belongs to no bus. Its user values keep what it points to.
typedef struct eb_lua_declaration {
    uintptr_t seal;
    const char *name;
    eb_lua_layout *bound; // What it last bound to, on any bus, or NULL.
    bool ordered;         // Its fields were given as a list.
    bool overrides;       // One of them does.
    size_t count;
    eb_lua_declared fields[];
} eb_lua_declaration;

enum { EB_LUA_KEPT_STRINGS = 1, EB_LUA_KEPT_LAYOUT };

int eb_lua_declare(lua_State *L);
const char *eb_lua_check_name(lua_State *L, int index, const char *expected);

// type.c

// A type argument: a declaration or a name.
typedef struct eb_lua_type {
    const char *name;
    eb_lua_declaration *declaration; // NULL for a name.
    int index;
} eb_lua_type;

static inline eb_lua_type eb_lua_check_type(lua_State *L, int index) {
    eb_lua_declaration *declaration = eb_lua_unseal(L, index, EB_LUA_TYPE_SEAL);
    const char *name =
        declaration != NULL ? declaration->name : eb_lua_check_name(L, index, "event type or name");
    return (eb_lua_type){name, declaration, index};
}

// The type's layout, declared now if need be, or NULL if nothing has declared the name. For a name
// that stands for a script's declaration, this pushes that and makes `type` refer to it.
eb_lua_layout *eb_lua_bind(lua_State *L, eb_lua_link *link, eb_lua_type *type);
// As eb_lua_bind(), but raises in the place of NULL.
eb_lua_layout *eb_lua_check_bound(lua_State *L, eb_lua_link *link, eb_lua_type *type);

// event.c

// An event, for the length of one observer's call.
typedef struct eb_lua_loan {
    eb_context *ctx;
    void *data;
    const eb_lua_layout *layout;
    // If a script of this state sent it, a reference to the list of the strings that observers
    // wrote, or LUA_NOREF. Otherwise NULL.
    int *strings;
} eb_lua_loan;

// The userdata that scripts know as an event. It is garbage after each delivery, so it is small.
typedef struct eb_lua_event {
    const eb_lua_loan *loan; // NULL outside an observer's call.
} eb_lua_event;

extern const eb_lua_class eb_lua_event_class;

// Pushes an event that has no loan yet. One that `outlives` its loan has room for a copy.
static inline eb_lua_event *eb_lua_new_event(lua_State *L, const eb_lua_link *link, bool outlives) {
    eb_lua_event *event = lua_newuserdatauv(L, sizeof *event, outlives);
    event->loan = NULL;
    eb_lua_push_slot(link, L, EB_LUA_EVENT_META);
    lua_setmetatable(L, -2);
    return event;
}

// The loan of the event that is being delivered.
eb_lua_loan eb_lua_borrow(lua_State *L, eb_lua_link *link, eb_context *ctx, void *data);
// Calls the function under `count` arguments, while `event` has the loan.
void eb_lua_call_lending(lua_State *L, int count, int results, eb_lua_event *event,
                         const eb_lua_loan *loan);
// Ends the loan of the event at `index`, which goes on as a copy that can only be read.
void eb_lua_outlive(lua_State *L, int index, const eb_lua_loan *loan);
// The loan of the event at `index`. Raises if its call has ended.
const eb_lua_loan *eb_lua_check_event(lua_State *L, int index);
// Pushes a table of the event's fields or values.
void eb_lua_push_copy(lua_State *L, const eb_lua_loan *loan);
// Replaces the event at `index` with such a table.
void eb_lua_event_to_table(lua_State *L, int index);
extern const luaL_Reg eb_lua_event_functions[];

// draft.c

// An event under construction. What it points to stays on the stack until the method returns.
typedef struct eb_lua_draft {
    eb_address address;
    const eb_lua_layout *layout;
    void *data;
    bool from_table; // The script gave a table of fields.
    unsigned char room[128 + EB_MAX_ALIGNMENT];
} eb_lua_draft;

eb_address eb_lua_check_target(lua_State *L, int index);
// Builds an event of the type at `type`, from the `count` arguments that start at `first`.
void eb_lua_build(lua_State *L, eb_lua_link *link, int type, int first, int count,
                  eb_lua_draft *event);

// Every draft is discarded once the bus has seen it.
static inline void eb_lua_discard(const eb_lua_draft *event) {
    if (event->layout->boxed && !event->layout->retired) {
        eb_lua_drop_boxes(event->data);
    }
}

#endif
