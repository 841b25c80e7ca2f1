/* What DWARF says of a function's registers and frame at each instruction, and of its calls. */
#pragma once

#include "symbols/types/decoded_function.h"
#include "symbols/types/value.h"

enum { CFA_REGISTER = NO_REGISTER - 1 };

/* A register that holds a variable. Those of inner scopes come later. */
typedef struct RegisterVariable {
    const struct RegisterVariable *next;
    u8 number;
    TrackedValue value; /* a pointer; or a number, for an integer */
} RegisterVariable;

/* A variable, or `size` bytes of one from `piece` on, at `base` + `offset`. */
typedef struct {
    u32 first, end;  /* of the operations for which that holds */
    u8 base;         /* a register, or CFA_REGISTER */
    bool is_spilled; /* it is a word that has other locations at other times */
    u64 offset, size, piece;
    const TypeLayout *type;
} FrameVariable;

typedef struct {
    const RegisterVariable **in_registers; /* a list for each operation */
    GArray *in_frame;
    Dwarf_Die *callees; /* for each operation; one without an `addr` is not known */
    Arena arena;
} FunctionVariables;

FunctionVariables function_variables_read(ProgramTypes *program, const DebugUnit *unit,
                                          Dwarf_Die *function, const DecodedFunction *code);
void function_variables_clear(FunctionVariables *variables);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FunctionVariables, function_variables_clear)
