// Fields that hold any Lua value. Such a field points to a box: a hook that holds the value, and
// whose id counts the events that hold the box.
//
// A type's hooks are told nothing but the event, so the event starts with what they need. Its
// boxes come next, then its strings, and then the other fields.
#include "events.h"

typedef union slot {
    eb_lua_hook *box;
    const char *string;
    uint64_t integer;
    eb_vec3 vec3;
} slot;

typedef struct boxed {
    eb_bus *bus;
    char *text; // A stored event's strings, which the bus leaves to a type that has hooks.
    size_t text_size;
    uint32_t count; // Of slots.
    uint32_t boxes;
    uint32_t strings;
    slot slots[];
} boxed;

static const eb_lua_kind box_kind = {NULL};

static size_t size_of_event(size_t count) {
    return sizeof(boxed) + count * sizeof(slot);
}

static bool copy_event(void *to, const void *from) {
    const boxed *source = from;
    boxed *self = memcpy(to, from, size_of_event(source->count));
    slot *strings = self->slots + self->boxes;
    self->text_size = 0;
    for (size_t i = 0; i < self->strings; i++) {
        self->text_size += strings[i].string != NULL ? strlen(strings[i].string) + 1 : 0;
    }
    self->text = self->text_size != 0 ? eb_allocate_block(self->bus, self->text_size) : NULL;
    if (self->text == NULL && self->text_size != 0) {
        return false;
    }
    char *end = self->text;
    for (size_t i = 0; end != NULL && i < self->strings; i++) {
        if (strings[i].string != NULL) {
            const size_t size = strlen(strings[i].string) + 1;
            strings[i].string = memcpy(end, strings[i].string, size);
            end += size;
        }
    }
    for (size_t i = 0; i < self->boxes; i++) {
        if (self->slots[i].box != NULL) {
            self->slots[i].box->id++;
        }
    }
    return true;
}

void eb_lua_drop_boxes(void *event) {
    const boxed *self = event;
    for (size_t i = 0; i < self->boxes; i++) {
        for (eb_lua_hook *box = self->slots[i].box; box != NULL && --box->id == 0;) {
            eb_lua_hook *replaced = box->subject;
            eb_lua_free_hook(box);
            box = replaced;
        }
    }
}

static void drop_event(void *event) {
    const boxed *self = event;
    eb_lua_drop_boxes(event);
    eb_release_block(self->bus, self->text, self->text_size);
}

bool eb_lua_is_boxed(const eb_type *type) {
    return type->copy == copy_event;
}

static size_t size_of_kind(eb_kind kind) {
    static const unsigned char sizes[EB_KIND_ANY + 1] = {[EB_KIND_BOOL] = sizeof(bool),
                                                         [EB_KIND_I8] = 1,
                                                         [EB_KIND_I16] = 2,
                                                         [EB_KIND_I32] = 4,
                                                         [EB_KIND_I64] = 8,
                                                         [EB_KIND_U8] = 1,
                                                         [EB_KIND_U16] = 2,
                                                         [EB_KIND_U32] = 4,
                                                         [EB_KIND_U64] = 8,
                                                         [EB_KIND_F32] = 4,
                                                         [EB_KIND_F64] = 8,
                                                         [EB_KIND_STRING] = sizeof(char *),
                                                         [EB_KIND_ENTITY] = 8,
                                                         [EB_KIND_VEC3] = sizeof(eb_vec3),
                                                         [EB_KIND_COLOR] = sizeof(eb_color),
                                                         [EB_KIND_ANY] = sizeof(void *)};
    return sizes[kind];
}

const eb_type *eb_lua_declare_boxed(eb_bus *bus, const char *name, const eb_field_desc *fields,
                                    size_t count) {
    const size_t size = size_of_event(count);
    boxed *defaults = eb_allocate_block(bus, size + count * sizeof(eb_field));
    if (defaults == NULL) {
        return NULL;
    }
    memset(defaults, 0, size);
    defaults->bus = bus;
    defaults->count = (uint32_t)count;
    eb_field *laid = (void *)(defaults->slots + count);
    eb_type type = {.name = name,
                    .size = size,
                    .alignment = _Alignof(boxed),
                    .fields = laid,
                    .field_count = count,
                    .defaults = defaults,
                    .copy = copy_event,
                    .drop = drop_event};
    for (size_t i = count; i-- != 0;) {
        defaults->boxes += fields[i].kind == EB_KIND_ANY;
        defaults->strings += fields[i].kind == EB_KIND_STRING;
        type.pointer_field = fields[i].kind == EB_KIND_ANY ? fields[i].name : type.pointer_field;
    }
    size_t next[] = {0, defaults->boxes, defaults->boxes + defaults->strings};
    for (size_t i = 0; i < count; i++) {
        const eb_kind kind = fields[i].kind;
        const size_t place = next[kind == EB_KIND_ANY ? 0 : kind == EB_KIND_STRING ? 1 : 2]++;
        laid[i] = (eb_field){fields[i].name, kind, size_of_event(place), size_of_kind(kind)};
        eb_field_set(&laid[i], defaults, fields[i].initial);
    }
    const eb_type *declared = eb_declare(bus, &type);
    eb_release_block(bus, defaults, size + count * sizeof(eb_field));
    return declared;
}

// The new box takes over the event's hold on the old one. Releasing that now would be wrong for an
// event that is only a copy of another's bytes.
void eb_lua_box(lua_State *L, eb_lua_link *link, const eb_field *field, void *event, int index) {
    slot *place = (void *)((char *)event + field->offset);
    eb_lua_hook *box = eb_lua_new_hook(L, link, &box_kind, EB_WORLD, "", lua_absindex(L, index));
    box->id = 1;
    box->subject = place->box;
    place->box = box;
}

void eb_lua_unbox(lua_State *L, const eb_lua_link *link, const eb_field *field, const void *event) {
    const eb_lua_hook *box =
        ((const slot *)(const void *)((const char *)event + field->offset))->box;
    if (box != NULL && box->link == link) {
        eb_lua_push_ref(link, L, box->callback);
    } else {
        lua_pushnil(L);
    }
}
