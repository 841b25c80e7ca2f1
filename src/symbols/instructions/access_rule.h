/* Decides which memory access a clock sample stands for. An interrupt waits for the current
 * instruction to finish, so a sample falls just after a slow one. If that instruction touched no
 * memory, the next instruction's access is used. */
#pragma once

#include "symbols/instructions/address_formula.h"
#include "symbols/instructions/certainty.h"
#include "symbols/instructions/instruction_reader.h"

typedef struct {
    AddressCertainty certainty;
    u8 back; /* how many bytes before the sample the instruction starts */
    u8 size;
    bool reads, writes, locks;
    bool is_written_back; /* a load whose value the next few instructions modify and store */
    AddressFormula formula;
} AccessRule;

/* For a sample at `offset`. With `guesses`, assumes that the sample was not reached by a jump. */
void access_rule_derive(AccessRule *rule, InstructionReader *reader, const Binary *binary,
                        u64 offset, bool guesses);
