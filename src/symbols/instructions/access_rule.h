/*
 * Which memory access a clock sample stands for. An interrupt waits for the instruction in hand, so
 * a sample falls just after one that was slow. If that touched no memory, it is the next one's.
 */
#pragma once

#include "symbols/instructions/address_formula.h"
#include "symbols/instructions/certainty.h"
#include "symbols/instructions/instruction_reader.h"

typedef struct {
    Certainty certainty;
    u8 back; /* how many bytes before the sample the instruction starts */
    u8 size;
    bool reads, writes, locks;
    bool is_written_back; /* it reads what the next few instructions change and store */
    AddressFormula formula;
} AccessRule;

/* For a sample at that offset in the binary. With `guesses`, it is taken not to have come by a
 * jump. */
void access_rule_derive(AccessRule *rule, InstructionReader *reader, const Binary *binary,
                        u64 offset, bool guesses);
