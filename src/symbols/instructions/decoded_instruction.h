/* The part of instructions.c that is in Zydis's own terms, for the files that are built with it. */
#pragma once

#include "symbols/instructions/instruction_reader.h"

#include <Zydis/Zydis.h>

typedef struct {
    u64 address;
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Instruction;

/* These two are for an address at which one starts, and the second not for a function's first. */
bool instruction_at(InstructionReader *reader, const Binary *binary, u64 address,
                    Instruction *instruction);
bool instruction_before(InstructionReader *reader, const Binary *binary, u64 address,
                        Instruction *instruction);

/* Whether the next instruction can follow at once, with no other code run between. */
bool instruction_falls_through(const Instruction *instruction);
/* 0 unless it is a jump to a fixed address. */
u64 instruction_jump_target(const Instruction *instruction);
/* `number` is as below. */
bool instruction_writes(const Instruction *instruction, int number);

/* The 64-bit general register that one is part of, as DWARF numbers it; -1 for any other. */
int instruction_register(ZydisRegister part);
