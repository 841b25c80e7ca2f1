/* The inlined calls of one compilation unit, by address. */
#pragma once

#include "base/ranges/range_index.h"
#include "symbols/dwarf/split_unit.h"
#include "symbols/symbol.h"

typedef struct {
    Dwarf_Die entry;
    u32 caller;           /* the index of the enclosing call, or RANGE_NONE */
    const Symbol *symbol; /* for the user of the index to fill in */
} InlinedCall;

typedef struct {
    GArray *calls;
    RangeIndex *ranges;
    GArray *functions; /* Dwarf_Die: the functions that have code of their own */
} InlineIndex;

/* Walks the whole unit once. `split` is NULL unless `root` is a split unit's. */
InlineIndex inline_index_build(Dwarf_Die *root, const SplitUnit *split);
void inline_index_clear(InlineIndex *index);

/* The innermost call at an address, and the call that encloses a call; NULL if there is none. */
InlinedCall *inline_index_find(const InlineIndex *index, u64 address);
InlinedCall *inline_index_caller(const InlineIndex *index, const InlinedCall *call);

/* Adds an entry's address ranges, leaving out those of code that the linker discarded. */
void add_entry_ranges(RangeIndex *ranges, Dwarf_Die *entry, const SplitUnit *split, u32 item);
