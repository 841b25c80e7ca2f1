#include "symbols/types/referent.h"

/* An object, and a position relative to it. */
typedef struct {
    const TypeLayout *type; /* NULL if it is not known */
    u64 offset, stride;
    bool is_variable; /* so its extent is known */
    bool is_bounded;
    TypeOutcome why_not;
} Object;

/* A position within an object. */
typedef struct {
    const TypeLayout *type;
    u64 offset;
    TypeOutcome outcome;
    /* With a stride: how far it is into the array that the stride moves through. */
    u64 into_array, element_size;
} Position;

static bool object_holds(const Object *outer, const Object *inner)
{
    return layout_holds(outer->type, outer->offset - inner->offset, inner->type);
}

static Object in_variable(const FlowPoint *point, const FrameVariable *variable,
                          const TrackedValue *value)
{
    const TrackedValue base = variable->base == CFA_REGISTER ? (TrackedValue){.kind = VALUE_FRAME}
                                                             : point->registers[variable->base];
    const u64 offset = value->offset - base.offset - variable->offset;
    return value_is_stack_slot(&base) && base.frame == value->frame && offset < variable->size
               ? (Object){.type = variable->type, .offset = variable->piece + offset}
               : (Object){0};
}

/* Variables that are in scope together may share a slot, if their values never do. A spilled one
 * shares it only with those that have the same value. */
static Object in_frame(const FlowPoint *point, const TrackedValue *value)
{
    Object found = {.why_not = value->stride ? UNKNOWN_OFFSET : UNTYPED_STACK_OPERATION};
    FOR_EACH(FrameVariable, variable, point->variables->in_frame) {
        if (point->index < variable->first || point->index >= variable->end)
            continue;
        const Object object = in_variable(point, variable, value);
        if (!object.type || (found.type && object_holds(&found, &object)))
            continue;
        const bool conflicts = found.type && !object_holds(&object, &found);
        if (conflicts && !variable->is_spilled)
            return (Object){.why_not = UNKNOWN_AMBIGUOUS};
        found = conflicts ? found : object;
    }
    return found;
}

static Object object_of(const FlowPoint *point, const TrackedValue *value)
{
    Object object = {.why_not = value->kind == VALUE_NUMBER ? value->cause : UNKNOWN_POINTER};
    if (value->kind == VALUE_POINTER) {
        object = (Object){.type = value->type, .offset = value->offset};
    } else if (value->kind == VALUE_FRAME) {
        object = in_frame(point, value);
    } else if (value->kind == VALUE_ADDRESS ||
               (value->kind == VALUE_NUMBER &&
                program_may_have_address(point->program, value->offset))) {
        object.type = program_global_at(point->program, point->unit, value->offset, &object.offset);
        object.why_not = UNKNOWN_GLOBAL;
    }
    object.stride = value_step(value);
    object.is_variable = value->kind != VALUE_POINTER;
    object.is_bounded = value->is_bounded;
    return object;
}

static u64 wrap(u64 offset, u64 size)
{
    return (i64)offset < 0 ? size - 1 - ~offset % size : offset % size;
}

/* A pointer that steps by whole structures shows that there is an array of them. Without that,
 * what lies beyond a structure is more often a derived class or a container than a neighbour. */
static bool has_neighbours(const Object *object)
{
    const TypeLayout *type = object->type;
    if (object->is_variable || type->is_open_ended || !type->size)
        return false;
    return object->stride ? object->stride % type->size == 0
                          : type->kind != TYPE_RECORD && !object->is_bounded;
}

static Position position_in(Object object)
{
    Position position = {.type = object.type, .offset = object.offset};
    InnerArray array;
    if (!object.type)
        return (Position){.outcome = object.why_not};
    if (object.type->kind == TYPE_INCOMPLETE || object.type->kind == TYPE_FUNCTION)
        return (Position){.outcome = UNKNOWN_INCOMPLETE_TYPE};
    if (has_neighbours(&object)) {
        position.offset = position.into_array = wrap(object.offset, object.type->size);
        position.element_size = object.type->size;
        object.stride = 0;
    } else if ((i64)object.offset < 0 ||
               (object.offset >= object.type->size && !object.type->is_open_ended)) {
        return (Position){.outcome = UNKNOWN_OUTSIDE_TYPE};
    }
    if (object.stride) {
        if (!layout_find_array(object.type, object.offset, object.stride, &array))
            return (Position){.outcome = UNKNOWN_OFFSET};
        position.into_array = object.offset - array.start;
        position.element_size = array.element_size;
        position.offset = array.start + position.into_array % array.element_size;
    }
    for (; position.type->kind == TYPE_ARRAY; position.type = position.type->element)
        position.offset %= position.type->element->size;
    return position;
}

/* For a[i - 1], the code has an address in whatever comes before the array. */
static Position position_of(const FlowPoint *point, TrackedValue value)
{
    const Position own = position_in(object_of(point, &value));
    if (!value.stride || (own.type && own.into_array < own.element_size))
        return own;
    value.offset += value_step(&value);
    const Position next = position_in(object_of(point, &value));
    if (!next.type || next.into_array >= next.element_size ||
        next.element_size != value_step(&value))
        return own;
    return own.type ? (Position){.outcome = UNKNOWN_AMBIGUOUS} : next;
}

/* A pointer to bytes or words that is used for something larger has been cast. */
static bool suits(const Position *position, const TrackedValue *address,
                  const MemoryOperand *operand)
{
    const TypeLayout *type = position->type;
    if (address->kind != VALUE_POINTER || !layout_is_scalar(type))
        return layout_fit(type, position->offset, operand->size);
    if (operand->is_wide)
        return !position->offset;
    return operand->size == type->size ? !position->offset
                                       : operand->size < type->size && address->offset < type->size;
}

DataAccess referent_access(const FlowPoint *point, TrackedValue address,
                           const MemoryOperand *operand)
{
    const Position position = position_of(point, address);
    if (!position.type)
        return (DataAccess){.outcome = (u8)position.outcome};
    return suits(&position, &address, operand)
               ? (DataAccess){.type = position.type, .offset = position.offset}
               : (DataAccess){.outcome = UNKNOWN_OUTSIDE_TYPE};
}

/* Whether `tracked` points into something larger, that has what `declared` points at. */
static bool is_inside(const FlowPoint *point, TrackedValue tracked, const TrackedValue *declared)
{
    tracked.offset -= declared->offset;
    const Position position = position_of(point, tracked);
    return position.type && !layout_equal(position.type, declared->type) &&
           (layout_holds(position.type, position.offset, declared->type) ||
            (position.type->kind == TYPE_RECORD && declared->type->size == 1 &&
             layout_is_scalar(declared->type)));
}

TrackedValue referent_refine(const FlowPoint *point, TrackedValue tracked, TrackedValue declared)
{
    const u64 size = declared.type->size;
    if (!value_has_same_base(&tracked, &declared)) {
        const Object object = object_of(point, &tracked);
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
    if (size && size <= G_MAXINT32 && (moved || tracked.stride) && !wrap(moved, size) &&
        value_step(&tracked) % size == 0) {
        declared.stride = (i32)size;
        declared.origin = tracked.origin ?: ~point->index;
    }
    declared.is_bounded &= tracked.is_bounded;
    return declared;
}

static bool is_in_same_array(const FlowPoint *point, TrackedValue widened, u64 other_offset)
{
    const Position first = position_in(object_of(point, &widened));
    const u64 apart = other_offset - widened.offset;
    if (widened.kind == VALUE_POINTER && widened.type->size &&
        value_step(&widened) % widened.type->size == 0)
        return true;
    widened.offset = other_offset;
    const Position second = position_in(object_of(point, &widened));
    return first.type && second.type && second.into_array - first.into_array == apart;
}

static TrackedValue as_pointer(const FlowPoint *point, TrackedValue value)
{
    const Position position = position_of(point, value);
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

TrackedValue referent_join(const FlowPoint *point, TrackedValue first, TrackedValue second,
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
    return first.offset == second.offset || closes_loop || !is_address ||
                   is_in_same_array(point, widened, second.offset)
               ? widened
               : join_unlike(point, first, second, origin);
}
