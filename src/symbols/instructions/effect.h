/* What an instruction does to the stack, the general registers and the flow of control. perch has
 * its own decoder for this, as stacks must be right even without Zydis. */
#pragma once

#include "arch/arch.h"

/* Registers have DWARF's numbers. This value stands for any other operand. */
enum { NO_REGISTER = 255 };

typedef enum {
    MOVE_SUM,      /* operand = base + offset */
    MOVE_LOAD,     /* operand = what is at base + offset */
    MOVE_STORE,    /* what is at base + offset = operand */
    MOVE_CONSTANT, /* operand = offset */
    MOVE_ADD,      /* operand = base + the register whose number is `offset` */
    MOVE_SUBTRACT,
} MoveKind;

typedef struct {
    u8 kind; /* a MoveKind */
    u8 operand, base;
    i32 offset;
} Move;

/* From the first paired one on, the conditions c and c ^ 1 are opposites. */
enum { UNCONDITIONAL, SOME_CONDITION, FIRST_PAIRED_CONDITION };

typedef struct {
    u8 size;      /* 0: the instruction is not known */
    u8 condition; /* unless it holds, the instruction does nothing */
    enum {
        CONTROL_NEXT,
        CONTROL_BRANCH, /* to `target`, or to the next instruction */
        CONTROL_JUMP,
        CONTROL_COMPUTED_JUMP,
        CONTROL_CALL,
        CONTROL_RETURN,
        CONTROL_STUB_JUMP, /* through a GOT slot, to a function that returns for this one */
        CONTROL_TRAP,
    } control;
    i64 target; /* from the instruction's start; 0 for an indirect call */
    u8 move_count;
    Move moves[17]; /* in order */
    u64 written;    /* a bit for each register that is changed in any other way */
} Effect;

/* `machine` is an EM_ number. As in a branch's target, the offsets of Thumb code are odd
 * (binary_thumb_bit). */
Effect effect_at(Bytes file, unsigned machine, u64 offset);

static inline Effect arch_effect_at(const Arch *arch, Bytes file, u64 offset)
{
    return effect_at(file, arch->machine, offset);
}

/* Whether the next instruction can run after this one. */
static inline bool effect_continues(const Effect *effect)
{
    return effect->control == CONTROL_NEXT || effect->control == CONTROL_BRANCH ||
           effect->control == CONTROL_CALL || effect->condition;
}

bool effect_changes(const Effect *effect, u8 number);

/* The size of the function at the start of `code`: it ends where no path leads further. */
u64 effect_function_size(Bytes code, unsigned machine);

typedef struct {
    enum { CALL_NONE, CALL_DIRECT, CALL_INDIRECT } kind;
    u64 target; /* of a direct call, as a file offset */
} CallInstruction;

/* The call before a return address. For a machine that perch cannot decode, CALL_INDIRECT. */
CallInstruction call_before(Bytes file, unsigned machine, u64 offset);

/* The rest is for the decoders, each of which reads the instruction at the start of `code`, or
 * at an offset if it needs the instructions before. */

Effect effect_of_x86(Bytes code, bool is_64_bit);
Effect effect_of_arm64(Bytes code);
Effect effect_of_a32(Bytes code);
Effect effect_of_thumb(Bytes file, u64 offset);
Effect effect_of_powerpc(Bytes file, u64 offset);
Effect effect_of_riscv(Bytes file, u64 offset);
Effect effect_of_s390(Bytes file, u64 offset);

static inline void effect_add(Effect *effect, MoveKind kind, u8 operand, u8 base, i32 offset)
{
    effect->moves[effect->move_count++] =
        (Move){.kind = (u8)kind, .operand = operand, .base = base, .offset = offset};
}
