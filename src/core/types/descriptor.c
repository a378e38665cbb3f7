#include "core/types/descriptor.h"

#include "base/map.h"
#include "core/types/encoding.h"

static const char *const kind_names[] = {
    [EB_KIND_BYTES] = "bytes",   [EB_KIND_BOOL] = "bool",     [EB_KIND_I8] = "i8",
    [EB_KIND_I16] = "i16",       [EB_KIND_I32] = "i32",       [EB_KIND_I64] = "i64",
    [EB_KIND_U8] = "u8",         [EB_KIND_U16] = "u16",       [EB_KIND_U32] = "u32",
    [EB_KIND_U64] = "u64",       [EB_KIND_F32] = "f32",       [EB_KIND_F64] = "f64",
    [EB_KIND_STRING] = "string", [EB_KIND_ENTITY] = "entity", [EB_KIND_VEC3] = "vec3",
    [EB_KIND_COLOR] = "color",   [EB_KIND_ANY] = "any",       [EB_KIND_ENUM] = "enum",
    [EB_KIND_ASSET] = "asset",
};

const char *eb_kind_name(eb_kind kind) {
    return (unsigned)kind <= EB_KIND_ASSET ? kind_names[kind] : "unknown kind";
}

size_t eb_kind_size(eb_kind kind) {
    return kind == EB_KIND_STRING ? sizeof(char *) : eb_encoded_size(kind);
}

static const char *field_fault(const eb_type *type, size_t index) {
    const eb_field *field = &type->fields[index];
    if (field->name == NULL || field->name[0] == '\0') {
        return "a field has no name";
    }
    if ((unsigned)field->kind > EB_KIND_ANY ||
        (eb_kind_size(field->kind) != 0 && field->size != eb_kind_size(field->kind))) {
        return "a field's size does not match its kind";
    }
    if (field->offset > type->size || field->size > type->size - field->offset) {
        return "a field lies outside the event";
    }
    for (const eb_field *other = type->fields; other != field; other++) {
        if (strcmp(other->name, field->name) == 0) {
            return "two fields have one name";
        }
        if ((other->kind == EB_KIND_STRING || field->kind == EB_KIND_STRING) &&
            other->offset < field->offset + field->size &&
            field->offset < other->offset + other->size) {
            return "a string shares its bytes with another field";
        }
    }
    return NULL;
}

const char *eb_type_fault(const eb_type *type, const char **field) {
    *field = NULL;
    if (type == NULL) {
        return "the type is NULL";
    }
    if (type->name == NULL || type->name[0] == '\0') {
        return "the type has no name";
    }
    if (type->size == 0 || type->size > EB_MAX_EVENT_SIZE) {
        return "an event's size must be from 1 byte to 256 MiB";
    }
    if (!eb_is_alignment(type->alignment)) {
        return "an event's alignment must be a power of two, up to 64";
    }
    if (type->field_count > EB_MAX_FIELDS || (type->fields == NULL && type->field_count != 0)) {
        return "the type's fields are NULL, or more than 256";
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const char *fault = field_fault(type, i);
        if (fault != NULL) {
            *field = type->fields[i].name;
            return fault;
        }
    }
    return NULL;
}

uint64_t eb_name_key(const char *name) {
    return (uint32_t)eb_hash_text(0, name) | UINT32_C(1) << 31;
}

static uint64_t hash_layout(const eb_type *type) {
    const unsigned hooks =
        (type->copy != NULL) + 2U * (type->move != NULL) + 4U * (type->drop != NULL);
    uint64_t hash = eb_hash_text(type->size, type->name);
    hash = eb_hash_number(eb_hash_number(hash, type->alignment), hooks);
    hash = type->signature != NULL ? eb_hash_text(hash, type->signature) : hash;
    for (size_t i = 0; i < type->field_count; i++) {
        const eb_field *field = &type->fields[i];
        hash = eb_hash_number(eb_hash_text(hash, field->name), eb_layout_kind(field->kind));
        hash = eb_hash_number(hash, (uint64_t)field->offset << 32 | field->size);
    }
    return hash;
}

uint32_t eb_spelling_tag(const char *spelling) {
    return spelling != NULL ? (uint32_t)eb_hash_text(0, spelling) | UINT32_C(1) << 31
                            : EB_TAG_UNSPELLED;
}

uint64_t eb_type_key(const eb_type *type) {
    uint64_t key = type != NULL && type->cache != NULL ? EB_DETAIL_LOAD(type->cache->key) : 0;
    const char *field = NULL;
    if (key != 0 || eb_type_fault(type, &field) != NULL) {
        return key;
    }
    key = (hash_layout(type) << 32 & (EB_KEY_HOOKS - 1)) | UINT64_C(1) << 63 |
          (eb_has_hooks(type) ? EB_KEY_HOOKS : 0) | eb_name_key(type->name);
    for (size_t i = 0; i < type->field_count; i++) {
        key |= type->fields[i].kind == EB_KIND_STRING ? EB_KEY_STRINGS : 0;
    }
    // Threads that race here store the same values.
    if (type->cache != NULL) {
        EB_DETAIL_STORE(type->cache->tag, eb_type_tag(type));
        EB_DETAIL_STORE(type->cache->key, key);
    }
    return key;
}

uint64_t eb_meaning_hash(const eb_type *type) {
    const unsigned char *bytes = type->defaults;
    uint64_t hash = type->pointer_field != NULL;
    for (size_t i = 0; i < type->field_count; i++) {
        hash = eb_hash_number(hash, type->fields[i].kind);
    }
    for (size_t at = 0; bytes != NULL && at < type->size; at++) {
        hash += eb_hash_number(at, bytes[at]);
    }
    // A string counts by its text, so the bytes of its pointer are taken out again.
    for (size_t i = 0; bytes != NULL && i < type->field_count; i++) {
        const eb_field *field = &type->fields[i];
        const char *text =
            field->kind == EB_KIND_STRING ? eb_string_at(bytes, field->offset) : NULL;
        for (size_t at = field->offset; text != NULL && at < field->offset + field->size; at++) {
            hash += eb_hash_text(at, text) - eb_hash_number(at, bytes[at]);
        }
    }
    return hash;
}

const eb_field *eb_find_field(const eb_type *type, const char *name) {
    for (size_t i = 0; type != NULL && name != NULL && i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0) {
            return &type->fields[i];
        }
    }
    return NULL;
}

void eb_make_raw(const eb_type *type, void *event) {
    if (type == NULL || event == NULL) {
        return;
    }
    if (type->defaults != NULL) {
        memcpy(event, type->defaults, type->size);
    } else {
        memset(event, 0, type->size);
    }
}
