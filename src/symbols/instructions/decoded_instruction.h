/* An x86-64 instruction as Zydis decodes it. Only for files that are built with Zydis. */
#pragma once

#include "base/types.h"

#include <Zydis/Zydis.h>

enum { REGISTER_COUNT = 16 };

typedef struct DecodedInstruction {
    u64 address;
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} DecodedInstruction;

/* The DWARF number of the 64-bit general register that contains `part`; -1 if there is none. */
static inline int instruction_register(ZydisRegister part)
{
    /* Each width has them in the order of their encodings, but the bytes have four more. */
    static const u8 numbers[REGISTER_COUNT] = {0, 2, 1,  3,  7,  6,  4,  5,
                                               8, 9, 10, 11, 12, 13, 14, 15};
    if (part >= ZYDIS_REGISTER_AL && part <= ZYDIS_REGISTER_R15B)
        return numbers[part - (part < ZYDIS_REGISTER_AH ? ZYDIS_REGISTER_AL : ZYDIS_REGISTER_AH)];
    /* Since Zydis 5, APX's registers lie between the widths. */
    static const ZydisRegister firsts[] = {ZYDIS_REGISTER_AX, ZYDIS_REGISTER_EAX,
                                           ZYDIS_REGISTER_RAX};
    for (size_t i = 0; i < G_N_ELEMENTS(firsts); i++)
        if (part >= firsts[i] && part < firsts[i] + REGISTER_COUNT)
            return numbers[part - firsts[i]];
    return -1;
}

/* Whether the next instruction can follow at once, with no other code run in between. */
static inline bool instruction_falls_through(const DecodedInstruction *instruction)
{
    const ZydisInstructionCategory category = instruction->info.meta.category;
    return category != ZYDIS_CATEGORY_CALL && category != ZYDIS_CATEGORY_RET &&
           category != ZYDIS_CATEGORY_UNCOND_BR && category != ZYDIS_CATEGORY_SYSCALL &&
           category != ZYDIS_CATEGORY_INTERRUPT;
}

static inline bool instruction_is_jump(const DecodedInstruction *instruction)
{
    return instruction->info.meta.category == ZYDIS_CATEGORY_COND_BR ||
           instruction->info.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
}

/* 0 unless the instruction is a jump to a fixed address. */
static inline u64 instruction_jump_target(const DecodedInstruction *instruction)
{
    return instruction_is_jump(instruction) &&
                   instruction->operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE
               ? instruction->address + instruction->info.length +
                     instruction->operands->imm.value.u
               : 0;
}

/* `number` is from instruction_register. */
static inline bool instruction_writes(const DecodedInstruction *instruction, int number)
{
    for (unsigned i = 0; number >= 0 && i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            instruction_register(operand->reg.value) == number)
            return true;
    }
    return false;
}

static inline bool instruction_is_repeated(const DecodedInstruction *instruction)
{
    return instruction->info.meta.category == ZYDIS_CATEGORY_STRINGOP &&
           instruction->info.attributes &
               (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}

/* True of instructions that name an address, but do not wait for memory. */
static inline bool instruction_only_hints(const DecodedInstruction *instruction)
{
    const ZydisInstructionCategory category = instruction->info.meta.category;
    return category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP ||
           category == ZYDIS_CATEGORY_PREFETCH;
}

/* Ignores the stack accesses of pushes, pops, calls and returns. For a string copy, returns the
 * destination. */
static inline const ZydisDecodedOperand *
instruction_memory_operand(const DecodedInstruction *instruction)
{
    const unsigned count = instruction_is_repeated(instruction) ? instruction->info.operand_count
                           : instruction_only_hints(instruction)
                               ? 0
                               : instruction->info.operand_count_visible;
    for (const ZydisDecodedOperand *operand = instruction->operands;
         operand < instruction->operands + count; operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
            return operand;
    return NULL;
}
