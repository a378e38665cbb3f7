#include "core/bus.h"
#include "core/descriptor.h"

#include <eventbus/value.h>

#include <float.h>

// Every kind of field, so that one memcpy reads or writes any of them at any alignment.
typedef union scalar {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    const char *string;
    eb_vec3 vec3;
    eb_color color;
} scalar;

static eb_value integer(int64_t value) {
    return (eb_value){.kind = EB_VALUE_INT, .integer = value};
}

static eb_value natural(uint64_t value) {
    return (eb_value){.kind = EB_VALUE_UINT, .natural = value};
}

static eb_value number(double value) {
    return (eb_value){.kind = EB_VALUE_NUMBER, .number = value};
}

#define READ(member) (memcpy((void *)&bits.member, at, sizeof bits.member), bits.member)

eb_value eb_field_get(const eb_field *field, const void *event) {
    if (field == NULL || event == NULL) {
        return (eb_value){.kind = EB_VALUE_NONE};
    }
    const char *at = (const char *)event + field->offset;
    scalar bits;
    switch (field->kind) {
    case EB_KIND_BOOL:
        return (eb_value){.kind = EB_VALUE_BOOL, .boolean = READ(u8) != 0};
    case EB_KIND_I8:
        return integer(READ(i8));
    case EB_KIND_I16:
        return integer(READ(i16));
    case EB_KIND_I32:
        return integer(READ(i32));
    case EB_KIND_I64:
        return integer(READ(i64));
    case EB_KIND_U8:
        return natural(READ(u8));
    case EB_KIND_U16:
        return natural(READ(u16));
    case EB_KIND_U32:
        return natural(READ(u32));
    case EB_KIND_U64:
    case EB_KIND_ENTITY:
        return natural(READ(u64));
    case EB_KIND_VEC3:
        return (eb_value){.kind = EB_KIND_VEC3, .vec3 = READ(vec3)};
    case EB_KIND_COLOR:
        return (eb_value){.kind = EB_KIND_COLOR, .color = READ(color)};
    case EB_KIND_F32:
        return number(READ(f32));
    case EB_KIND_F64:
        return number(READ(f64));
    case EB_KIND_STRING:
        bits.string = eb_string_at(event, field->offset);
        return (eb_value){.kind = bits.string != NULL ? EB_VALUE_STRING : EB_VALUE_NONE,
                          .string = bits.string};
    default:
        return (eb_value){.kind = EB_VALUE_NONE};
    }
}

#define WRITE(member, value) (bits.member = (value), memcpy(at, &bits.member, sizeof bits.member))

// A whole number as EB_VALUE_INT if it is negative and EB_VALUE_UINT if not. Else no value.
static eb_value to_whole(eb_value value) {
    if (value.kind == EB_VALUE_INT) {
        return value.integer < 0 ? value : natural((uint64_t)value.integer);
    }
    if (value.kind == EB_VALUE_NUMBER) {
        const double real = value.number;
        if (real >= 0 && real < 0x1p64 && (double)(uint64_t)real == real) {
            return natural((uint64_t)real);
        }
        if (real < 0 && real >= -0x1p63 && (double)(int64_t)real == real) {
            return integer((int64_t)real);
        }
    }
    return value.kind == EB_VALUE_UINT ? value : (eb_value){.kind = EB_VALUE_NONE};
}

static bool set_whole(char *at, size_t size, bool is_signed, eb_value value) {
    const eb_value whole = to_whole(value);
    const uint64_t most = UINT64_MAX >> (64 - 8 * size + is_signed);
    if (whole.kind == EB_VALUE_INT ? !is_signed || ~whole.natural > most
                                   : whole.kind != EB_VALUE_UINT || whole.natural > most) {
        return false;
    }
    scalar bits;
    if (size == 1) {
        WRITE(u8, (uint8_t)whole.natural);
    } else if (size == 2) {
        WRITE(u16, (uint16_t)whole.natural);
    } else if (size == 4) {
        WRITE(u32, (uint32_t)whole.natural);
    } else {
        WRITE(u64, whole.natural);
    }
    return true;
}

static bool set_real(char *at, bool single, eb_value value) {
    if (value.kind == EB_VALUE_INT || value.kind == EB_VALUE_UINT) {
        value = number(value.kind == EB_VALUE_INT ? (double)value.integer : (double)value.natural);
    }
    if (value.kind != EB_VALUE_NUMBER) {
        return false;
    }
    const double magnitude = value.number < 0 ? -value.number : value.number;
    scalar bits;
    if (!single) {
        WRITE(f64, value.number);
    } else if (magnitude > FLT_MAX && magnitude <= DBL_MAX) {
        return false;
    } else {
        WRITE(f32, (float)value.number);
    }
    return true;
}

bool eb_field_set(const eb_field *field, void *event, eb_value value) {
    if (field == NULL || event == NULL || eb_kind_size(field->kind) == 0) {
        return false;
    }
    char *at = (char *)event + field->offset;
    switch (field->kind) {
    case EB_KIND_BOOL:
        if (value.kind == EB_VALUE_BOOL) {
            memcpy(at, &value.boolean, sizeof(bool));
        }
        return value.kind == EB_VALUE_BOOL;
    case EB_KIND_STRING:
        if (value.kind != EB_VALUE_STRING && value.kind != EB_VALUE_NONE) {
            return false;
        }
        eb_set_string_at(event, field->offset, value.kind == EB_VALUE_STRING ? value.string : NULL);
        return true;
    case EB_KIND_VEC3:
    case EB_KIND_COLOR:
        if (value.kind == field->kind) {
            memcpy(at, &value.vec3, sizeof value.vec3);
        }
        return value.kind == field->kind;
    case EB_KIND_F32:
    case EB_KIND_F64:
        return set_real(at, field->kind == EB_KIND_F32, value);
    default:
        return set_whole(at, eb_kind_size(field->kind), field->kind <= EB_KIND_I64, value);
    }
}

// A scalar is aligned to its size, except that some 32-bit ABIs ask less of the 8-byte ones.
static size_t alignment_of(size_t size) {
    typedef struct probe {
        char start;
        uint64_t wide;
    } probe;
    if (size == sizeof(eb_vec3)) {
        return _Alignof(eb_vec3);
    }
    return size == 8 ? offsetof(probe, wide) : size;
}

// Fills in the layout and the defaults, for which `type` has room.
static eb_status lay_out(eb_bus *bus, eb_type *type, eb_field *fields, void *defaults,
                         const eb_field_desc *descs) {
    size_t end = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        const eb_field_desc *desc = &descs[i];
        const char *name = desc->name != NULL ? desc->name : "";
        const size_t size = eb_kind_size(desc->kind);
        if (size == 0) {
            return eb_log(bus, EB_ERR_ARGUMENT, type->name, EB_WORLD,
                          "field \"%s\" needs a kind from bool to color, not bytes", name);
        }
        fields[i] = (eb_field){name, desc->kind, eb_align_up(end, alignment_of(size)), size};
        end = fields[i].offset + size;
        type->alignment =
            alignment_of(size) > type->alignment ? alignment_of(size) : type->alignment;
        type->size = eb_align_up(end, type->alignment);
        if (desc->initial.kind != EB_VALUE_NONE &&
            !eb_field_set(&fields[i], defaults, desc->initial)) {
            return eb_log(bus, EB_ERR_ARGUMENT, type->name, EB_WORLD,
                          "the default of field \"%s\" does not fit its kind, %s", name,
                          eb_kind_name(desc->kind));
        }
    }
    return EB_OK;
}

const eb_type *eb_declare_fields(eb_bus *bus, const char *name, const eb_field_desc *fields,
                                 size_t count) {
    if (bus == NULL || count > EB_MAX_FIELDS || (fields == NULL && count != 0)) {
        eb_log(bus, count > EB_MAX_FIELDS ? EB_ERR_LIMIT : EB_ERR_ARGUMENT, name, EB_WORLD,
               "a declaration needs a bus and its fields, at most %d", EB_MAX_FIELDS);
        return NULL;
    }
    const size_t bytes = (count + 1) * (sizeof(eb_field) + sizeof(scalar));
    eb_field *laid = eb_block_take(eb_memory_of(bus), bytes);
    if (laid == NULL) {
        eb_log_no_memory(bus, name, EB_WORLD, "a type");
        return NULL;
    }
    memset(laid, 0, bytes);
    eb_type type = {.name = name,
                    .size = 1,
                    .alignment = 1,
                    .fields = laid,
                    .field_count = count,
                    .defaults = laid + count};
    const eb_type *declared =
        lay_out(bus, &type, laid, laid + count, fields) == EB_OK ? eb_declare(bus, &type) : NULL;
    eb_block_give(eb_memory_of(bus), laid, bytes);
    return declared;
}
