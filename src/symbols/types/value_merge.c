#include "symbols/types/value_merge.h"

/* A jump backwards need not close a loop, and a pointer that moves further may be to another
 * object. */
enum { LONGEST_STEP = 128 };

/* Whether `tracked` points into something larger, that has what `declared` points at. */
static bool is_inside(const FlowPoint *point, TrackedValue tracked, const TrackedValue *declared)
{
    tracked.offset -= declared->offset;
    const ReferentPosition position = referent_position(point, tracked);
    return position.type && !layout_equal(position.type, declared->type) &&
           (layout_holds(position.type, position.offset, declared->type) ||
            (position.type->kind == TYPE_RECORD && declared->type->size == 1 &&
             layout_is_scalar(declared->type)));
}

TrackedValue value_refine(const FlowPoint *point, TrackedValue tracked, TrackedValue declared)
{
    const u64 size = declared.type->size;
    if (!value_has_same_base(&tracked, &declared)) {
        const ReferentObject object = referent_object(point, &tracked);
        /* A register that is only the base of the variable's address is no more of its type. */
        if (object.type &&
            (is_inside(point, tracked, &declared) ||
             (declared.offset && !tracked.offset && object.type->kind == TYPE_RECORD &&
              -declared.offset < object.type->size)))
            return tracked;
        declared.is_bounded &= !object.type;
        return declared;
    }
    const u64 moved = tracked.offset - declared.offset;
    if (size && size <= G_MAXINT32 && (moved || tracked.stride) &&
        !offset_in_element(moved, size) && value_step(&tracked) % size == 0) {
        declared.stride = (i32)size;
        declared.origin = tracked.origin ?: ~point->index;
    }
    declared.is_bounded &= tracked.is_bounded;
    return declared;
}

static bool is_in_same_array(const FlowPoint *point, TrackedValue widened, u64 other_offset)
{
    const ReferentPosition first = referent_position_in(referent_object(point, &widened));
    const u64 apart = other_offset - widened.offset;
    if (widened.kind == VALUE_POINTER && widened.type->size &&
        value_step(&widened) % widened.type->size == 0)
        return true;
    widened.offset = other_offset;
    const ReferentPosition second = referent_position_in(referent_object(point, &widened));
    return first.type && second.type && second.into_array - first.into_array == apart;
}

static TrackedValue as_pointer(const FlowPoint *point, TrackedValue value)
{
    const ReferentPosition position = referent_position(point, value);
    const bool steps_whole = position.type && value.stride && position.type->size &&
                             value_step(&value) % position.type->size == 0;
    if (!position.type)
        return value;
    return (TrackedValue){.kind = VALUE_POINTER,
                          .type = position.type,
                          .offset = position.offset,
                          .stride = value.stride,
                          .origin = value.origin,
                          .is_bounded =
                              !steps_whole && (value.is_bounded || value.kind != VALUE_POINTER)};
}

static bool is_null(const TrackedValue *value)
{
    return value->kind == VALUE_NUMBER && !value->stride && !value->offset;
}

/* Of pointers into different objects, what both say. */
static TrackedValue join_unlike(const FlowPoint *point, TrackedValue first, TrackedValue second,
                                u32 origin)
{
    if (value_is_unknown(&first) || value_is_unknown(&second))
        return value_unknown((value_is_unknown(&first) ? first : second).cause, origin);
    first = as_pointer(point, first);
    second = as_pointer(point, second);
    if (first.kind != VALUE_POINTER || second.kind != VALUE_POINTER)
        return value_unknown(UNKNOWN_POINTER, origin);
    if (value_has_same_base(&first, &second) && first.offset == second.offset)
        return value_widen(first, second, origin);
    if (is_inside(point, first, &second))
        return second;
    return is_inside(point, second, &first) ? first : value_unknown(UNKNOWN_AMBIGUOUS, origin);
}

TrackedValue value_join(const FlowPoint *point, TrackedValue first, TrackedValue second,
                        bool closes_loop, u32 origin)
{
    if (second.kind == VALUE_UNSET || (is_null(&second) && value_has_base(&first)))
        return first;
    if (first.kind == VALUE_UNSET || (is_null(&first) && value_has_base(&second)))
        return second;
    if (!value_has_same_base(&first, &second))
        return join_unlike(point, first, second, origin);
    const TrackedValue widened = value_widen(first, second, origin);
    const bool is_address =
        value_has_base(&first) || program_may_have_address(point->program, first.offset);
    const bool is_step =
        closes_loop && second.offset - first.offset + LONGEST_STEP <= 2 * (u64)LONGEST_STEP;
    return first.offset == second.offset || is_step || !is_address ||
                   is_in_same_array(point, widened, second.offset)
               ? widened
               : join_unlike(point, first, second, origin);
}
