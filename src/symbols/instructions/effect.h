/*
 * What an instruction does to the stack, to the general registers and to the flow of control.
 * perch decodes this much by itself, as stacks must be right where there is no Zydis.
 */
#pragma once

#include "base/cursor.h"

/* Registers have DWARF's numbers. This stands for any other operand. */
enum { NO_REGISTER = 255 };

typedef struct {
    enum {
        MOVE_SUM,   /* operand = base + offset */
        MOVE_LOAD,  /* operand = what is at base + offset */
        MOVE_STORE, /* what is at base + offset = operand */
    } kind;
    u8 operand, base;
    i32 offset;
} Move;

typedef struct {
    u8 size; /* 0: the instruction is not known */
    enum {
        CONTROL_NEXT,
        CONTROL_BRANCH, /* to `target`, or on */
        CONTROL_JUMP,
        CONTROL_COMPUTED_JUMP,
        CONTROL_CALL,
        CONTROL_RETURN,
        CONTROL_STUB_JUMP, /* through a slot, to a function that will return in this one's place */
        CONTROL_TRAP,
    } control;
    i64 target; /* from the instruction's start; 0 for an indirect call */
    u8 move_count;
    Move moves[3]; /* in order */
    u64 written;   /* a bit for each register that gets some other value */
} Effect;

/* `machine` is an EM_ number. */
Effect effect_at(Bytes file, unsigned machine, u64 offset);

/* Whether the next instruction can follow it. */
static inline bool effect_goes_on(const Effect *effect)
{
    return effect->control == CONTROL_NEXT || effect->control == CONTROL_BRANCH ||
           effect->control == CONTROL_CALL;
}

/* How much of some code the function at its start takes: up to where nothing leads further. */
u64 effect_function_size(Bytes code, unsigned machine);

/* The rest is for the decoders. Each reads the instruction at the start of `code`. */

Effect effect_of_x86_64(Bytes code);
Effect effect_of_i386(Bytes code);
Effect effect_of_arm64(Bytes code);

static inline void effect_add(Effect *effect, Move move)
{
    effect->moves[effect->move_count++] = move;
}
