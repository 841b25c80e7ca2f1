/* A function's instructions, from all its parts, hot and cold. */
#pragma once

#include "symbols/types/program_types.h"

#define NO_OPERATION G_MAXUINT32

typedef struct {
    GArray *operations;   /* by address */
    bool *is_jump_target; /* for each, whether a jump is known to lead there */
    GArray *cases;        /* u32: the operations that x86-64's jump tables lead to */
    u32 entry;
} DecodedFunction;

/* It has no operations if the code cannot be read, or is too long. */
DecodedFunction decoded_function_read(const ProgramTypes *program, const DebugUnit *unit,
                                      Dwarf_Die *function);
void decoded_function_clear(DecodedFunction *code);

static inline MachineOperation *decoded_function_at(const DecodedFunction *code, u32 index)
{
    return &g_array_index(code->operations, MachineOperation, index);
}

/* The index of the first operation that is not before an address. */
u32 decoded_function_from(const DecodedFunction *code, u64 address);
/* The index of the operation that starts at an address, or NO_OPERATION. */
u32 decoded_function_find(const DecodedFunction *code, u64 address);
/* The index of the operation that a direct jump leads to, or NO_OPERATION. */
u32 decoded_function_target(const DecodedFunction *code, u32 index);
/* Whether the next operation can run after this one. */
bool decoded_function_runs_on(const DecodedFunction *code, u32 index);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DecodedFunction, decoded_function_clear)
