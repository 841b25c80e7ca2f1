#include "symbols/types/referent.h"

static bool object_holds(const ReferentObject *outer, const ReferentObject *inner)
{
    return layout_holds(outer->type, outer->offset - inner->offset, inner->type);
}

static ReferentObject in_variable(const FlowPoint *point, const FrameVariable *variable,
                                  const TrackedValue *value)
{
    const TrackedValue base = variable->base == CFA_REGISTER ? (TrackedValue){.kind = VALUE_FRAME}
                                                             : point->registers[variable->base];
    const u64 offset = value->offset - base.offset - variable->offset;
    return value_is_stack_slot(&base) && base.frame == value->frame && offset < variable->size
               ? (ReferentObject){.type = variable->type, .offset = variable->piece + offset}
               : (ReferentObject){0};
}

/* Variables that are in scope together may share a slot, if their values never do. A spilled one
 * shares it only with those that have the same value. */
static ReferentObject in_frame(const FlowPoint *point, const TrackedValue *value)
{
    ReferentObject found = {.why_not = value->stride ? UNKNOWN_OFFSET : UNTYPED_STACK_OPERATION};
    FOR_EACH(FrameVariable, variable, point->variables->in_frame) {
        if (point->index < variable->first || point->index >= variable->end)
            continue;
        const ReferentObject object = in_variable(point, variable, value);
        if (!object.type || (found.type && object_holds(&found, &object)))
            continue;
        const bool conflicts = found.type && !object_holds(&object, &found);
        if (conflicts && !variable->is_spilled)
            return (ReferentObject){.why_not = UNKNOWN_AMBIGUOUS};
        found = conflicts ? found : object;
    }
    return found;
}

ReferentObject referent_object(const FlowPoint *point, const TrackedValue *value)
{
    ReferentObject object = {.why_not =
                                 value->kind == VALUE_NUMBER ? value->cause : UNKNOWN_POINTER};
    if (value->kind == VALUE_POINTER) {
        object = (ReferentObject){.type = value->type, .offset = value->offset};
    } else if (value->kind == VALUE_FRAME) {
        object = in_frame(point, value);
    } else if (value->kind == VALUE_ADDRESS ||
               (value->kind == VALUE_NUMBER &&
                program_may_have_address(point->program, value->offset))) {
        const GlobalVariable *global =
            program_global_at(point->program, point->unit, value->offset);
        object = (ReferentObject){.type = global->type,
                                  .offset = global->offset,
                                  .name = global->name,
                                  .why_not = UNKNOWN_GLOBAL};
    }
    object.stride = value_step(value);
    object.is_variable = value->kind != VALUE_POINTER;
    object.is_bounded = value->is_bounded;
    return object;
}

/* A pointer that steps by whole structures shows that there is an array of them. Without that,
 * what lies beyond a structure is more often a derived class or a container than a neighbour. */
static bool has_neighbours(const ReferentObject *object)
{
    const TypeLayout *type = object->type;
    if (object->is_variable || type->is_open_ended || !type->size)
        return false;
    return object->stride ? object->stride % type->size == 0
                          : type->kind != TYPE_RECORD && !object->is_bounded;
}

ReferentPosition referent_position_in(ReferentObject object)
{
    ReferentPosition position = {
        .type = object.type, .offset = object.offset, .variable = object.name};
    InnerArray array;
    if (!object.type)
        return (ReferentPosition){.outcome = object.why_not};
    if (object.type->kind == TYPE_INCOMPLETE || object.type->kind == TYPE_FUNCTION)
        return (ReferentPosition){.outcome = UNKNOWN_INCOMPLETE_TYPE};
    if (has_neighbours(&object)) {
        position.offset = position.into_array = offset_in_element(object.offset, object.type->size);
        position.element_size = object.type->size;
        object.stride = 0;
    } else if ((i64)object.offset < 0 ||
               (object.offset >= object.type->size && !object.type->is_open_ended)) {
        return (ReferentPosition){.outcome = UNKNOWN_OUTSIDE_TYPE};
    }
    if (object.stride) {
        if (!layout_find_array(object.type, object.offset, object.stride, &array))
            return (ReferentPosition){.outcome = UNKNOWN_OFFSET};
        position.into_array = object.offset - array.start;
        position.element_size = array.element_size;
        position.offset = array.start + position.into_array % array.element_size;
    }
    for (; position.type->kind == TYPE_ARRAY; position.type = position.type->element)
        position.offset %= position.type->element->size;
    return position;
}

static ReferentPosition steps_away(const FlowPoint *point, TrackedValue value, i64 steps)
{
    value.offset += (u64)steps * value_step(&value);
    return referent_position_in(referent_object(point, &value));
}

/* Code adds an index's constant to the array's address, so for a[i - 2] or a[c - '0'] it has an
 * address in whatever comes before the array, and for a[N - i] in what comes after. */
static bool may_be_in_another_array(const FlowPoint *point, TrackedValue value,
                                    const ReferentPosition *own)
{
    enum { SMALL_CONSTANT = 8, LARGEST_CONSTANT = 256 };
    const u64 step = value_step(&value), constant = own->into_array / step;
    if (value.stride < 0)
        return !constant && steps_away(point, value, -1).into_array >= step;
    const i64 reach = constant > SMALL_CONSTANT              ? LARGEST_CONSTANT
                      : constant                             ? SMALL_CONSTANT
                      : own->into_array >= own->element_size ? 1
                                                             : 0;
    for (i64 steps = 1; steps <= reach; steps++) {
        const ReferentPosition other = steps_away(point, value, steps);
        if (other.type && other.into_array < step)
            return true;
    }
    return false;
}

ReferentPosition referent_position(const FlowPoint *point, TrackedValue value)
{
    const ReferentPosition own = steps_away(point, value, 0);
    if (!value.stride)
        return own;
    if (own.type)
        return may_be_in_another_array(point, value, &own)
                   ? (ReferentPosition){.outcome = UNKNOWN_AMBIGUOUS}
                   : own;
    const ReferentPosition next = steps_away(point, value, 1); /* as in a[i - 1] */
    return next.type && next.into_array < next.element_size &&
                   next.element_size == value_step(&value)
               ? next
               : own;
}

/* A pointer to bytes or words that is used for something larger has been cast. */
static bool suits(const ReferentPosition *position, const TrackedValue *address,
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
    const ReferentPosition position = referent_position(point, address);
    if (!position.type)
        return (DataAccess){.outcome = (u8)position.outcome};
    return suits(&position, &address, operand) ? (DataAccess){.type = position.type,
                                                              .offset = position.offset,
                                                              .variable = position.variable}
                                               : (DataAccess){.outcome = UNKNOWN_OUTSIDE_TYPE};
}
