/* From an x86-64 instruction, and those before it, to the formula of its address. */
#pragma once

#include "symbols/instructions/address_formula.h"
#include "symbols/instructions/decoded_instruction.h"
#include "symbols/instructions/instruction_reader.h"

/*
 * The sample is at `instruction`, or if that `has_run`, just after it. It may then have overwritten
 * its own registers, which are worked out again from the straight code before it. False if they
 * cannot be.
 */
bool address_formula_derive(AddressFormula *formula, InstructionReader *reader,
                            const Binary *binary, const DecodedInstruction *instruction,
                            const ZydisDecodedOperand *memory, bool has_run);
