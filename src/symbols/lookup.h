/* Finds symbols and scopes in whichever source a binary has: an ELF symbol table, DWARF, Go's
 * table, kallsyms, or a JIT's map or dump. Addresses are in the terms of the binary's symbols. For
 * this folder only; the binary's lock must be held. */
#pragma once

#include "symbols/binary.h"

/* Reads the symbols, unless they are not wanted or have been read. The others need this first. */
void lookup_prepare(const Binary *binary);
const Symbol *lookup_symbol(const Binary *binary, u64 address);
/* Fills in a Location's scopes, but for the symbol of the last, and returns how many there are.
 * `in_full` adds inlined calls and lines, whatever the options ask for. */
u32 lookup_scopes(const Binary *binary, u64 address, bool in_full, Scope scopes[DEEPEST_INLINING]);
/* Has the workers do the costly part of looking up sorted addresses, which are u64. */
void lookup_ahead(const Binary *binary, const GArray *addresses);
