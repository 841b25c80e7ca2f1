/* An address space over time. Nothing records an unmapping: a mapping lasts until another covers
 * it. */
#pragma once

#include "base/overlay.h"

typedef struct {
    u64 since;
    u64 to_offset; /* what turns an address in it into an offset in its binary */
    u32 binary;
    bool is_executable;
} Mapping;

typedef struct Space {
    Overlay *mappings;          /* NULL until it has one of its own */
    const struct Space *parent; /* shows through, as it was at the fork */
    u64 forked_at;
} Space;

/* An answer, with the addresses and moments for which it is the same. */
typedef struct {
    const Mapping *mapping; /* NULL: nothing was there */
    u64 start, end;
    u64 since, until;
} MappingSpan;

void space_map(Space *space, Arena *arena, u64 start, u64 size, const Mapping *mapping);
MappingSpan space_find(const Space *space, u64 address, u64 moment);
void space_clear(Space *space);
