/* A function's instructions, from all its parts, hot and cold. */
#pragma once

#include "symbols/types/program_types.h"

#define NO_OPERATION G_MAXUINT32

typedef struct {
    GArray *operations;   /* by address */
    bool *is_jump_target; /* for each, whether a direct jump leads there */
    u32 entry;
} FunctionCode;

/* It has no operations if the code cannot be read, or is too long. */
FunctionCode function_code_read(const ProgramTypes *program, const DebugUnit *unit,
                                Dwarf_Die *function);
void function_code_clear(FunctionCode *code);

static inline Operation *function_code_at(const FunctionCode *code, u32 index)
{
    return &g_array_index(code->operations, Operation, index);
}

/* The index of the first operation that is not before an address. */
u32 function_code_from(const FunctionCode *code, u64 address);
/* The index of the operation that starts at an address, or NO_OPERATION. */
u32 function_code_find(const FunctionCode *code, u64 address);
/* The index of the operation that a direct jump leads to, or NO_OPERATION. */
u32 function_code_target(const FunctionCode *code, u32 index);
/* Whether the next operation can run after this one. */
bool function_code_runs_on(const FunctionCode *code, u32 index);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FunctionCode, function_code_clear)
