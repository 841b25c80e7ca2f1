/* From an offset in a binary to its function, inlined calls and source line. Any thread may ask. */
#pragma once

#include "symbols/binary.h"

typedef struct {
    const Binary *binary;
    u64 address;       /* as the binary's symbols count addresses */
    u64 unnamed_start; /* the offset of its function, if that has bounds but no name */
    u32 depth;         /* at least 1 */
    Scope scopes[];    /* inlined calls, innermost first, then the enclosing function */
} Location;

/* Never NULL, and valid for as long as the binary. */
const Location *binary_locate(const Binary *binary, u64 offset);

/* These only make binary_locate faster, and need the options' pool. The first starts to read the
 * binary's files, unless another thread has. The second has the workers do the costly part for many
 * offsets, which are u64. */
void binary_read_ahead(const Binary *binary);
void binary_look_ahead(const Binary *binary, const GArray *offsets);
/* Whether binary_locate would have to wait for the work that binary_read_ahead left to a worker. */
bool binary_is_inflating(const Binary *binary);

static inline const Symbol *location_function(const Location *location)
{
    return location->scopes[location->depth - 1].symbol;
}

/* The function that a sample at the location counts for. A JIT inlines differently each time that
 * it compiles, so in JIT code this is the innermost method. */
static inline const Symbol *location_sampled_function(const Location *location)
{
    return location->binary->identity.kind == BINARY_JIT_DUMP ? location->scopes[0].symbol
                                                              : location_function(location);
}

/* The line on which the function of `scopes[level]` starts; 0 if that is not known. */
u32 binary_start_line(const Location *location, u32 level);
/* Whether a return address was put on the stack by something other than a call: the kernel, for a
 * signal handler, or makecontext. It is then the start of a function, and no function covers the
 * byte before it. */
bool binary_return_is_synthetic(const Binary *binary, u64 offset);
/* Why a located address in the binary has no name, and what to do about that. Never NULL. */
const char *binary_why_unnamed(const Binary *binary);
