/*
 * Finds the instructions at which a function's calls begin and end. Plain probes there can time it
 * without a return probe. That replaces the return address, and so crashes a program that throws an
 * exception through the function, or moves or switches its stack.
 */
#pragma once

#include "probe/loaded_files.h"

/* At each of these, the stack pointer is as it was when the call began. */
enum {
    BOUNDARY_ENTERS = 1 << 0,
    BOUNDARY_RETURNS = 1 << 1,
    BOUNDARY_LEAVES = 1 << 2,    /* a tail call */
    BOUNDARY_RESTARTS = 1 << 3,  /* a jump to the entry, which then begins no new call */
    BOUNDARY_IN_CALLEE = 1 << 4, /* of a tail call, so it counts only after BOUNDARY_LEAVES */
    BOUNDARY_RECURS =
        1 << 5, /* a tail call back to the entry, which begins a call within this one */
};

typedef struct {
    const ProbeTarget *target;
    u64 address;
    unsigned roles;
} Boundary;

/* Fails if a probe at the entry of one of `copies` would be hit on each iteration of a loop. */
bool boundaries_check_entries(const ProbeTarget *target, const GPtrArray *copies, GError **error);

/* Returns a Boundary for each such instruction of `copies`, which are the FunctionCopy pointers of
 * one function. Follows tail calls, also into `files`, and sets `may_escape` if there is one that
 * it cannot follow. Fails if any but an entry is in a loop. */
GArray *boundaries_find(const ProbeTarget *target, const GPtrArray *copies, LoadedFiles *files,
                        bool *may_escape, GError **error);
