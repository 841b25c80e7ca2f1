/* Derives the formula for an x86-64 instruction's address, from it and the instructions before
 * it. */
#pragma once

#include "symbols/instructions/address_formula.h"
#include "symbols/instructions/decoded_instruction.h"
#include "symbols/instructions/instruction_reader.h"

/* The sample is at `instruction`, or just after it if it `has_run`. It may then have overwritten
 * its own address registers, which are recomputed from the straight-line code before it. False if
 * that is not possible. */
bool address_formula_derive(AddressFormula *formula, InstructionReader *reader,
                            const Binary *binary, const DecodedInstruction *instruction,
                            const ZydisDecodedOperand *memory, bool has_run);
