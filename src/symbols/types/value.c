#include "symbols/types/value.h"

static u64 magnitude(i64 number)
{
    return number < 0 ? -(u64)number : (u64)number;
}

static u64 common_divisor(u64 a, u64 b)
{
    return b ? common_divisor(b, a % b) : a;
}

static TrackedValue with_stride(TrackedValue value, u64 stride, u32 origin)
{
    const bool fits = magnitude((i64)stride) <= G_MAXINT32;
    value.stride = fits ? (i32)(i64)stride : 1;
    value.origin = stride ? origin : 0;
    return value;
}

bool value_has_same_base(const TrackedValue *a, const TrackedValue *b)
{
    return a->kind == b->kind && a->frame == b->frame &&
           (a->kind != VALUE_POINTER || layout_equal(a->type, b->type));
}

/* Compilers step through two arrays with one pointer and the distance between them. */
static TrackedValue distance(TrackedValue left, TrackedValue right, u32 origin)
{
    if (left.kind != VALUE_POINTER || !value_has_same_base(&left, &right))
        return value_unknown(UNKNOWN_POINTER, origin);
    const u64 stride =
        common_divisor(left.type->size, common_divisor(value_step(&left), value_step(&right)));
    return with_stride(value_constant(left.offset - right.offset), stride ?: 1, origin);
}

TrackedValue value_add(TrackedValue left, TrackedValue right, i64 scale, u32 origin)
{
    if (left.kind == VALUE_UNSET || (right.kind == VALUE_UNSET && !value_has_base(&left)))
        return (TrackedValue){.kind = VALUE_UNSET};
    if (right.kind == VALUE_UNSET)
        right = value_unknown(UNKNOWN_POINTER, origin);
    if (value_has_base(&right) && scale == -1)
        return distance(left, right, origin);
    /* What is subtracted from a pointer may be another. */
    if (value_has_base(&left) ? value_has_base(&right) || (scale == -1 && value_is_unknown(&right))
                              : value_has_base(&right) && scale != 1)
        return value_unknown(UNKNOWN_POINTER, origin);
    TrackedValue sum =
        value_has_base(&right) || (!value_has_base(&left) && !left.stride) ? right : left;
    const u64 scaled = (u64)right.stride * (u64)scale;
    sum.offset = left.offset + right.offset * (u64)scale;
    if (left.stride && scaled && left.origin != right.origin)
        return with_stride(sum, common_divisor(value_step(&left), magnitude((i64)scaled)), origin);
    return with_stride(sum, (u64)left.stride + scaled, left.stride ? left.origin : right.origin);
}

TrackedValue value_multiply(TrackedValue left, TrackedValue right, u32 origin)
{
    if (left.kind != VALUE_NUMBER || right.kind != VALUE_NUMBER || (left.stride && right.stride))
        return value_unknown(UNKNOWN_POINTER, origin);
    return left.stride ? value_add(value_constant(0), left, (i64)right.offset, origin)
                       : value_add(value_constant(0), right, (i64)left.offset, origin);
}

TrackedValue value_mask(TrackedValue value, u64 mask, u32 origin)
{
    if (value.kind == VALUE_NUMBER && !value.stride)
        return value_constant(value.offset & mask);
    const u64 bits = value.kind == VALUE_NUMBER ? value.offset | value_step(&value) : 1;
    return with_stride(value_constant(0), MAX(mask & -mask, bits & -bits), origin);
}

TrackedValue value_narrow(TrackedValue value, u32 origin)
{
    if (value.kind != VALUE_NUMBER)
        return value_unknown(UNKNOWN_POINTER, origin);
    value.offset = (u64)(i32)value.offset;
    return value;
}

bool value_equal(const TrackedValue *a, const TrackedValue *b)
{
    return value_has_same_base(a, b) && a->offset == b->offset && a->stride == b->stride &&
           a->origin == b->origin && a->is_bounded == b->is_bounded;
}

TrackedValue value_widen(TrackedValue first, TrackedValue second, u32 origin)
{
    first.is_bounded = second.is_bounded |= first.is_bounded;
    if (value_equal(&first, &second))
        return first;
    const i64 apart = (i64)(second.offset - first.offset);
    const u64 step =
        common_divisor(common_divisor(value_step(&first), value_step(&second)), magnitude(apart));
    const bool descends = first.stride <= 0 && second.stride <= 0 && apart <= 0;
    return with_stride(first, descends ? -step : step, origin);
}
