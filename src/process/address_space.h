/* An address space over time. Nothing records an unmapping: a mapping lasts until another covers
 * it. */
#pragma once

#include "base/ranges/range_overlay.h"

typedef struct {
    u64 since;
    u64 to_offset; /* what turns an address in it into an offset in its binary */
    u32 binary;
    bool is_executable, is_jit, is_shared, is_inaccessible;
    u64 to_shared;  /* the same, into a number that is alike in each process that shares it */
    u64 start, end; /* as it was made; space_map sets these */
} Mapping;

typedef struct {
    const struct MappingNode *newest;
    u32 count;
    Overlay *overlay; /* NULL while they are few: it takes four times the memory of the list */
} Mappings;

typedef struct AddressSpace {
    Mappings mappings;
    Mappings
        jit_code; /* what a dump or map says is inside its JIT mappings, however those change */
    const struct AddressSpace *parent; /* shows through, as it was at the fork */
    u64 forked_at;
    i32 pid;
    u32 dump, map;                       /* the last binaries that `jit_code` came from */
    u32 dump_placements, map_placements; /* how many of theirs it has */
} AddressSpace;

/* An answer, with the addresses and moments for which it is the same. */
typedef struct {
    const Mapping *mapping; /* NULL: nothing was there */
    u64 start, end;
    u64 since, until;
} MappingSpan;

/* Adds to a space's `mappings` or `jit_code`. In the latter, binary 0 says that the code is gone.
 */
void mappings_add(Mappings *mappings, Arena *arena, u64 start, u64 size, const Mapping *mapping);
MappingSpan space_find(const AddressSpace *space, u64 address, u64 moment);

typedef struct {
    u64 start, end;
} AddressRange;

/* Maps what is in `from` at the end of time, and returns how many pieces that is. With the ranges
 * that are really `mapped`, in order, it leaves out all else that is from before `moment`. */
u64 address_space_copy_latest(AddressSpace *space, Arena *arena, const AddressSpace *from,
                              const GArray *mapped, u64 moment);
/* How many pieces its own mappings are in at the end of time; 0 if they are few. */
u64 address_space_piece_count(const AddressSpace *space);
/* Sets `is_used` for the binaries that are in it at the end of time. */
void address_space_mark_binaries(const AddressSpace *space, bool *is_used);
void address_space_clear(AddressSpace *space);
