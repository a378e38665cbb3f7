// How declarations and names bind to the types that a bus knows.
#include "events.h"

static bool is_numeric(eb_kind kind) {
    return (kind >= EB_KIND_I8 && kind <= EB_KIND_F64) || kind == EB_KIND_ENTITY;
}

// An entity has the layout of a u64.
static eb_kind storage_of(eb_kind kind) {
    return kind == EB_KIND_ENTITY ? EB_KIND_U64 : kind;
}

// Whether the declared field can stand for the actual one. If so, it is bound to that.
static bool bind_field(eb_lua_declared *field, const eb_type *type, const eb_field *actual) {
    eb_value own;
    const eb_field alone = {actual->name, actual->kind, 0, actual->size};
    if (!(field->any_number ? is_numeric(actual->kind)
                            : storage_of(field->desc.kind) == storage_of(actual->kind)) ||
        (field->has_default && !eb_field_set(&alone, &own, field->desc.initial))) {
        return false;
    }
    field->actual = actual;
    field->overrides =
        field->has_default &&
        (actual->kind == EB_KIND_STRING || type->defaults == NULL ||
         memcmp(&own, (const char *)type->defaults + actual->offset, actual->size) != 0);
    return true;
}

// Matches each field by name. Returns the first that has no match, or NULL.
static const eb_lua_declared *match(lua_State *L, const eb_lua_type *type, eb_lua_layout *layout) {
    eb_lua_declaration *self = type->declaration;
    self->bound = NULL;
    self->overrides = false;
    for (size_t i = 0; i < self->count; i++) {
        eb_lua_declared *field = &self->fields[i];
        const eb_lua_field *actual = eb_lua_find_field(layout, field->desc.name);
        if (actual == NULL || !bind_field(field, layout->type, &actual->field)) {
            return field;
        }
        self->overrides |= field->overrides;
    }
    // While it is kept, no other layout can have its address.
    eb_lua_push_slot(layout->link, L, EB_LUA_LAYOUTS);
    lua_rawgetp(L, -1, layout->type);
    lua_setiuservalue(L, type->index, EB_LUA_KEPT_LAYOUT);
    lua_pop(L, 1);
    self->bound = layout;
    return NULL;
}

static _Noreturn void refuse(lua_State *L, const eb_lua_layout *layout, const char *name) {
    const eb_lua_field *actual = eb_lua_find_field(layout, name);
    if (actual == NULL) {
        eb_lua_raise(L, "%s has no field '%s'", layout->name, name);
    }
    eb_lua_raise(L, "%s.%s is %s, which does not fit the script's declaration", layout->name, name,
                 eb_kind_name(actual->field.kind));
}

static const eb_type *declare_fields(eb_bus *bus, const eb_lua_declaration *self) {
    eb_field_desc *fields = eb_allocate_block(bus, (self->count + 1) * sizeof *fields);
    if (fields == NULL) {
        return NULL;
    }
    bool boxed = false;
    for (size_t i = 0; i < self->count; i++) {
        fields[i] = self->fields[i].desc;
        boxed |= fields[i].kind == EB_KIND_ANY;
    }
    const eb_type *declared =
        (boxed ? eb_lua_declare_boxed : eb_declare_fields)(bus, self->name, fields, self->count);
    eb_release_block(bus, fields, (self->count + 1) * sizeof *fields);
    return declared;
}

static eb_lua_layout *declare(lua_State *L, eb_lua_link *link, const eb_lua_type *type) {
    const eb_type *declared = declare_fields(eb_lua_bus(L, link), type->declaration);
    if (declared == NULL) {
        eb_lua_raise(L, "%s: the name is in use with other fields, or the bus is out of memory",
                     type->name);
    }
    eb_lua_layout *layout = eb_lua_layout_of(L, link, declared);
    layout->scripted = true;
    match(L, type, layout);
    return layout;
}

static void look_up_declaration(lua_State *L, const eb_lua_link *link, eb_lua_type *type) {
    eb_lua_push_slot(link, L, EB_LUA_TYPES);
    lua_pushvalue(L, type->index);
    lua_rawget(L, -2);
    lua_replace(L, -2);
    type->declaration = lua_touserdata(L, -1);
    type->index = type->declaration != NULL ? lua_gettop(L) : type->index;
}

static eb_lua_layout *bind_anew(lua_State *L, eb_lua_link *link, eb_lua_type *type,
                                const eb_type *known) {
    if (known == NULL && strcmp(type->name, eb_type_of(eb_despawn_due)->name) == 0) {
        known = eb_declare(eb_lua_bus(L, link), eb_type_of(eb_despawn_due));
    }
    eb_lua_layout *layout = known != NULL ? eb_lua_layout_of(L, link, known) : NULL;
    layout = layout != NULL && !layout->loose ? layout : NULL;
    if (type->declaration == NULL && (layout == NULL || layout->scripted)) {
        look_up_declaration(L, link, type);
    }
    if (type->declaration == NULL || (layout != NULL && type->declaration->bound == layout)) {
        return layout;
    }
    if (layout == NULL) {
        return declare(L, link, type);
    }
    // A reloaded script may change a type that it declared, but never one of the engine's.
    const eb_lua_declared *misfit = match(L, type, layout);
    if (misfit != NULL && !layout->scripted) {
        refuse(L, layout, misfit->desc.name);
    }
    if (misfit != NULL && layout->observers != 0) {
        eb_lua_raise(L, "%s: an observer uses this name with other fields, which differ in '%s'",
                     type->name, misfit->desc.name);
    }
    return misfit == NULL ? layout : declare(L, link, type);
}

eb_lua_layout *eb_lua_bind(lua_State *L, eb_lua_link *link, eb_lua_type *type) {
    const eb_type *known = eb_find_type(eb_lua_bus(L, link), type->name);
    eb_lua_layout *last = type->declaration != NULL ? type->declaration->bound : NULL;
    return last != NULL && last->type == known && last->link == link && !last->retired
               ? last
               : bind_anew(L, link, type, known);
}

eb_lua_layout *eb_lua_check_bound(lua_State *L, eb_lua_link *link, eb_lua_type *type) {
    eb_lua_layout *layout = eb_lua_bind(L, link, type);
    if (layout == NULL) {
        eb_lua_raise(L, "no event is named '%s': declare it with eventbus.event() or eb_declare()",
                     type->name);
    }
    return layout;
}
