/* What 32-bit Arm's two instruction sets, A32 and Thumb, have in common. */
#pragma once

#include "symbols/instructions/bit_fields.h"
#include "symbols/instructions/effect.h"

enum { ARM_IP = 12, ARM_SP, ARM_LR, ARM_PC };

/* How a load or a store finds its address. */
typedef struct {
    u8 base;
    i32 offset;
    bool is_post_indexed, writes_back;
} ArmAddress;

/* Each takes a write to the program counter for a jump or a return. */
void arm_add_write(Effect *effect, u32 result);
void arm_add_sum(Effect *effect, u32 result, u32 base, i32 addend);
/* Of whole registers: one, or with a `second` that is not NO_REGISTER, two. */
void arm_add_transfer(Effect *effect, bool loads, u32 first, u32 second, ArmAddress address);
void arm_add_write_back(Effect *effect, ArmAddress address);

/* These have the same fields in both sets: ldm and stm; and a coprocessor's, such as vpush. */
void arm_add_multiple(Effect *effect, u32 word);
void arm_add_coprocessor_transfer(Effect *effect, u32 word);

static inline u8 arm_condition(u32 code)
{
    enum { ALWAYS = 14 };
    return code >= ALWAYS ? UNCONDITIONAL : (u8)(FIRST_PAIRED_CONDITION + code);
}
