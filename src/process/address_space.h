/* An address space over time. munmap is not recorded: a mapping lasts until another covers it. */
#pragma once

#include "base/ranges/range_overlay.h"

typedef struct {
    u64 since;
    u64 to_offset; /* added to an address, gives an offset in the binary */
    u32 binary;
    bool is_executable, is_jit, is_shared, is_inaccessible;
    u64 to_shared;  /* likewise, gives a number that is equal in all who share it */
    u64 start, end; /* as originally mapped; mappings_add sets these */
} Mapping;

typedef struct {
    const struct MappingNode *newest;
    u32 count;
    u64 changed_at;   /* the latest `since` among them */
    Overlay *overlay; /* NULL while there are few: it takes four times a list's memory */
} Mappings;

typedef struct AddressSpace {
    Mappings mappings;
    Mappings jit_code;           /* code inside the JIT mappings, from a dump or map */
    struct AddressSpace *parent; /* its mappings as of the fork are inherited */
    u64 forked_at;
    i32 pid;
    u32 dump, map;                       /* the last binaries that `jit_code` came from */
    u32 dump_placements, map_placements; /* how many of their placements have been added */
    Arena arena;                         /* of its mappings */
    u32 users;                           /* threads that run, and children that have mappings */
    u64 unused_since;
    _Atomic bool has_unknown_thread; /* one that no record tells of has been looked up */
} AddressSpace;

/* The result of a lookup, with the addresses and times for which it stays the same. */
typedef struct {
    const Mapping *mapping; /* NULL: nothing was there */
    u64 start, end;
    u64 since, until;
} MappingSpan;

/* Adds to a space's `mappings` or `jit_code`. In the latter, binary 0 means the code is gone. */
void mappings_add(Mappings *mappings, Arena *arena, u64 start, u64 size, const Mapping *mapping);
MappingSpan address_space_find(const AddressSpace *space, u64 address, u64 moment);

typedef struct {
    u64 start, end;
} AddressRange;

/* Copies the latest mappings of `from`, and returns how many pieces they are in. If `mapped` lists
 * the ranges that are really mapped, sorted, it drops other mappings from before `moment`. */
u64 address_space_copy_latest(AddressSpace *space, const AddressSpace *from, const GArray *mapped,
                              u64 moment);
/* How many pieces the space's own latest mappings are in; 0 if there are few. */
u64 address_space_piece_count(const AddressSpace *space);
/* Sets `is_used` for the binaries of the space's latest mappings. */
void address_space_mark_binaries(const AddressSpace *space, bool *is_used);
/* Frees its mappings, and leaves it empty. */
void address_space_clear(AddressSpace *space);
