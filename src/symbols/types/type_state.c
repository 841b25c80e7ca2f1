#include "symbols/types/type_state.h"

#include "symbols/types/value_merge.h"

/* A void pointer's copies are pointers to whatever one of them is declared to point at. */
static void declare_copies(TypeState *state, TrackedValue tracked, TrackedValue declared)
{
    for (TrackedValue *copy = state->registers; copy < state->registers + SCRATCH_REGISTER;
         copy++) {
        if (copy->kind != VALUE_NUMBER || copy->stride != 1 || copy->origin != tracked.origin)
            continue;
        const u64 offset = declared.offset + copy->offset - tracked.offset;
        *copy = declared;
        copy->offset = offset;
    }
}

void type_state_declare(TypeState *state, const FlowPoint *point, const RegisterVariable *variable)
{
    TrackedValue *tracked = &state->registers[variable->number];
    const TrackedValue declared = variable->value;
    if (flow_point_is_frame_register(point, variable->number) && tracked->kind == VALUE_FRAME)
        return;
    if (declared.kind == VALUE_POINTER) {
        if (tracked->kind == VALUE_NUMBER && tracked->stride == 1)
            declare_copies(state, *tracked, declared);
        if (!value_equal(tracked, &declared))
            *tracked = value_refine(point, *tracked, declared);
    } else if (tracked->kind && value_is_unknown(tracked)) {
        /* What was added to make a variable is part of the index, and no member's offset. */
        *tracked = value_unknown(declared.cause,
                                 !tracked->offset ? tracked->origin
                                                  : origin_of_join(point->index, variable->number));
    }
}

void type_state_forget_spills(TypeState *state, const TrackedValue *slot, u64 size)
{
    for (u32 i = state->spill_count; i--;) {
        const Spill *spill = &state->spills[i];
        if ((i64)spill->offset >= state->escaped_from ||
            (slot && spill->frame == slot->frame &&
             spill->offset + sizeof(u64) - 1 - slot->offset < size + sizeof(u64) - 1))
            state->spills[i] = state->spills[--state->spill_count];
    }
}

const Spill *type_state_find_spill(const TypeState *state, u32 frame, u64 offset)
{
    for (const Spill *spill = state->spills; spill < state->spills + state->spill_count; spill++)
        if (spill->frame == frame && spill->offset == offset)
            return spill;
    return NULL;
}

static bool join_value(TrackedValue *value, const FlowPoint *point, TrackedValue other,
                       bool closes_loop, u32 number)
{
    if (value_equal(value, &other))
        return false;
    const TrackedValue old = *value;
    *value = value_join(point, old, other, closes_loop, origin_of_join(point->index, number));
    return !value_equal(value, &old);
}

bool type_state_join(TypeState *state, const FlowPoint *point, const TypeState *other,
                     bool closes_loop)
{
    const bool is_completed = state->is_partial && !other->is_partial;
    bool has_changed = is_completed || other->escaped_from < state->escaped_from;
    if (is_completed) {
        state->is_partial = false;
        state->spill_count = other->spill_count;
        memcpy(state->spills, other->spills, sizeof state->spills);
    }
    state->escaped_from = MIN(state->escaped_from, other->escaped_from);
    for (u32 number = 0; number < SCRATCH_REGISTER; number++)
        has_changed |= join_value(&state->registers[number], point, other->registers[number],
                                  closes_loop, number);
    for (u32 i = state->spill_count; i--;) {
        Spill *spill = &state->spills[i];
        const Spill *match = type_state_find_spill(other, spill->frame, spill->offset);
        if (match)
            has_changed |= join_value(&spill->value, point, match->value, closes_loop,
                                      OPERATION_REGISTERS + i);
        if (!match && other->is_partial == state->is_partial) {
            *spill = state->spills[--state->spill_count];
            has_changed = true;
        }
    }
    return has_changed;
}
