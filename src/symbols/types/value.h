/* What is known of a register's contents: base + offset + stride * n, for some n that is not known.
 * Its stride tells an index into an array of structures from one into an array in a structure. */
#pragma once

#include "symbols/types/data_access.h"

typedef enum {
    VALUE_UNSET,   /* no path that is understood has given it a value */
    VALUE_NUMBER,  /* it has no base. With a stride of 1, nothing is known of it */
    VALUE_POINTER, /* its base is an object of `type` */
    VALUE_ADDRESS, /* its base is where the binary is loaded */
    VALUE_FRAME,   /* its base is the CFA, or where the stack pointer was moved to at `frame` */
} TrackedKind;

typedef struct {
    const TypeLayout *type;
    u64 offset;
    i32 stride; /* negative if it counts down from the offset */
    /* values that have the same origin have the same n, so x * 4 + x has a stride of 5. */
    u32 origin;
    u32 frame;
    u8 kind;
    u8 cause; /* of a number: the TypeOutcome of using it as a pointer */
    /* It may point at a member of some larger object, so what lies beyond it is not known. */
    bool is_bounded;
} TrackedValue;

static inline TrackedValue value_constant(u64 number)
{
    return (TrackedValue){.kind = VALUE_NUMBER, .offset = number, .cause = UNKNOWN_POINTER};
}

static inline TrackedValue value_unknown(TypeOutcome cause, u32 origin)
{
    return (TrackedValue){.kind = VALUE_NUMBER, .stride = 1, .origin = origin, .cause = (u8)cause};
}

/* `target` is NULL for void. */
static inline TrackedValue value_pointer(const TypeLayout *target, u32 origin)
{
    return target ? (TrackedValue){.kind = VALUE_POINTER, .type = target}
                  : value_unknown(UNKNOWN_VOID_POINTER, origin);
}

static inline bool value_has_base(const TrackedValue *value)
{
    return value->kind > VALUE_NUMBER;
}

static inline bool value_is_unknown(const TrackedValue *value)
{
    return value->kind == VALUE_UNSET || (value->kind == VALUE_NUMBER && value->stride == 1);
}

static inline bool value_is_stack_slot(const TrackedValue *value)
{
    return value->kind == VALUE_FRAME && !value->stride;
}

static inline u64 value_step(const TrackedValue *value)
{
    return (u64)llabs(value->stride);
}

/* In each of these, `origin` is for a result that has an n of its own. */

/* left + right * scale */
TrackedValue value_add(TrackedValue left, TrackedValue right, i64 scale, u32 origin);
TrackedValue value_multiply(TrackedValue left, TrackedValue right, u32 origin);
TrackedValue value_mask(TrackedValue value, u64 mask, u32 origin);
/* The low 32 bits, with their sign. */
TrackedValue value_narrow(TrackedValue value, u32 origin);

/* Whether two values differ at most in their offsets and strides. */
bool value_has_same_base(const TrackedValue *a, const TrackedValue *b);
/* A value that covers two that have the same base. It keeps the first's offset. */
TrackedValue value_widen(TrackedValue first, TrackedValue second, u32 origin);
bool value_equal(const TrackedValue *a, const TrackedValue *b);
