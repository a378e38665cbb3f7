#include "core/types/descriptor.h"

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
