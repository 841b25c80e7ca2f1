/* The inlined calls of one compilation unit, or of one of its functions, by address. */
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

/* Walks all that is below `root`. `split` is NULL unless that is in a split unit. */
InlineIndex inline_index_build(Dwarf_Die *root, const SplitUnit *split);
void inline_index_clear(InlineIndex *index);

/* The innermost call at an address, and the call that encloses a call; NULL if there is none. */
InlinedCall *inline_index_find(const InlineIndex *index, u64 address);
InlinedCall *inline_index_caller(const InlineIndex *index, const InlinedCall *call);

/* A unit's functions by address, each with an InlineIndex of its own once it is hit. It starts
 * zeroed. */
typedef struct {
    GArray *functions;
    RangeIndex *outer;
    RangeIndex *nested; /* those inside types and other functions; NULL until they are needed */
} FunctionIndex;

typedef struct {
    Dwarf_Die entry;
    InlineIndex inlines;
} IndexedFunction;

/* NULL if no function covers the address. The result is valid until the next call. */
IndexedFunction *function_index_find(FunctionIndex *index, const DwarfImage *image, Dwarf_Die *root,
                                     const SplitUnit *split, u64 address);
void function_index_clear(FunctionIndex *index);

/* Adds an entry's address ranges, leaving out those of code that the linker discarded. */
void add_entry_ranges(RangeIndex *ranges, Dwarf_Die *entry, const SplitUnit *split, u32 item);
