/* A formula that computes the address of an x86-64 memory access from a sample's registers. */
#pragma once

#include "base/types.h"

enum { MOST_FORMULA_STEPS = 48, FORMULA_REGISTERS = 17 /* as DWARF numbers them, with the ip */ };

typedef enum {
    FORMULA_CONSTANT,
    FORMULA_SAMPLED,
    FORMULA_NARROW,
    FORMULA_EXTEND_SIGN, /* from `constant` bits */
    FORMULA_ADD,
    FORMULA_SUBTRACT,
    FORMULA_MULTIPLY,
    FORMULA_MULTIPLY_HIGH,
    FORMULA_AND,
    FORMULA_OR,
    FORMULA_XOR,
    FORMULA_SHIFT_LEFT,
    FORMULA_SHIFT_RIGHT,
    FORMULA_SHIFT_RIGHT_SIGNED,
} FormulaOperation;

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

u64 address_formula_evaluate(const AddressFormula *formula, const u64 registers[FORMULA_REGISTERS]);
