/*
 * x86-64 code, decoded by Zydis. Instructions cannot be read backwards, so a function is decoded
 * from its start, once. Each thread has its own reader. Addresses are in the terms of the symbols.
 */
#pragma once

#include "binary/binary.h"

#include <Zydis/Zydis.h>

typedef struct {
    u64 address;
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Instruction;

typedef struct InstructionReader InstructionReader;

InstructionReader *instruction_reader_new(void);
void instruction_reader_free(InstructionReader *reader);

typedef enum {
    START_UNKNOWN, /* there is no such code at hand, or it is for another processor */
    START_NONE,    /* the address is inside an instruction */
    START_PLAIN,   /* reached only from the instruction before */
    START_JOINED,  /* perhaps from elsewhere too */
    START_OF_FUNCTION,
} Start;

Start instruction_start_at(InstructionReader *reader, const Binary *binary, u64 address);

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

G_DEFINE_AUTOPTR_CLEANUP_FUNC(InstructionReader, instruction_reader_free)
