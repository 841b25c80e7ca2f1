/* Source lines and inlined calls, from DWARF. A compilation unit is read on first use. */
#pragma once

#include "symbols/dwarf/die.h"
#include "symbols/dwarf/inline_index.h"
#include "symbols/dwarf/unit_reader.h"
#include "symbols/search/binary_files.h"

typedef struct DebugInfo DebugInfo;

typedef struct {
    u64 offset;
    UnitReader *reader; /* whose DIEs it has; NULL until it is opened */
    Dwarf_Die root;
    bool is_readable, is_skeleton, has_sought_body;
    SplitUnit *body;
    InlineIndex inlines;     /* of the whole unit; empty until first needed */
    FunctionIndex functions; /* for finding a few addresses, at less cost */
} DebugUnit;

/* Does the slow part of opening. Any thread may call this. */
void debug_info_inflate(const ElfFile *file, const NamingOptions *options);
/* NULL if `file` has no DWARF. */
DebugInfo *debug_info_open(const ElfFile *file, BinaryFiles *files, SymbolDetail detail);
void debug_info_free(DebugInfo *info);

/* Has the options' pool read the units of some addresses, which are u64, if the file is large. */
void debug_info_look_ahead(DebugInfo *info, const GArray *addresses);

/* Fills in a Location's scopes, but for the symbol of the last, and returns how many there are. */
u32 debug_info_locate(DebugInfo *info, u64 address, Scope scopes[DEEPEST_INLINING]);

/* The DIE of the function that covers an address, or of the call there that debug_info_locate
 * returned as `inlined`; or NULL. */
Dwarf_Die *debug_info_entry_at(DebugInfo *info, u64 address, const Symbol *inlined);

/* The MD5 sum of a source file of the unit at an address; no bytes if it has none. */
Bytes debug_info_digest(DebugInfo *info, u64 address, const char *path);

GPtrArray *debug_info_units(DebugInfo *info);
/* NULL if no unit covers the address. */
DebugUnit *debug_info_unit_at(DebugInfo *info, u64 address);
const InlineIndex *debug_info_inlines(DebugInfo *info, DebugUnit *unit);
/* The DIE of the function that covers an address, whatever is inlined there; or NULL. */
Dwarf_Die *debug_info_subprogram_at(DebugInfo *info, DebugUnit *unit, u64 address);
bool debug_unit_scope_covers(const DebugUnit *unit, Dwarf_Die *scope, u64 address);

/* The DIE that holds the unit's entries. Only the first opens a split unit that is not yet open. */
Dwarf_Die *debug_info_body(DebugInfo *info, DebugUnit *unit);
static inline Dwarf_Die *debug_unit_body(DebugUnit *unit)
{
    return unit->body ? &unit->body->root : &unit->root;
}

/* Turns a name from the unit's file table into a full path that is safe to print. */
const char *debug_info_path(DebugInfo *info, DebugUnit *unit, const char *name);
/* NULL if the entry has no name. */
const Symbol *debug_info_function(DebugInfo *info, Dwarf_Die *entry);
