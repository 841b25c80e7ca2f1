/* How to get the address that an x86-64 instruction touches from the registers of a sample. */
#pragma once

#include "binary/instructions.h"

enum { MOST_FORMULA_STEPS = 48, FORMULA_REGISTERS = 17 /* as DWARF numbers them, with the ip */ };

typedef struct {
    u8 operation;
    u8 bits;        /* of the result that are kept */
    u8 left, right; /* earlier steps */
    u64 constant;
} FormulaStep;

/* The last step's result is the address. */
typedef struct {
    FormulaStep steps[MOST_FORMULA_STEPS];
    u8 count;
} AddressFormula;

/*
 * The sample is at `instruction`, or if that `has_run`, just after it. It may then have overwritten
 * its own registers, which are worked out again from the straight code before it. False if they
 * cannot be.
 */
bool address_formula_derive(AddressFormula *formula, InstructionReader *reader,
                            const Binary *binary, const Instruction *instruction,
                            const ZydisDecodedOperand *memory, bool has_run);

u64 address_formula_evaluate(const AddressFormula *formula, const u64 registers[FORMULA_REGISTERS]);
