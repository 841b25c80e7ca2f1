/* Symbols and Scopes for Go's functions, made as they are hit. The binary's lock must be held. */
#pragma once

#include "symbols/contents.h"

/* NULL unless the address is in a Go function. */
Symbol *go_symbol_at(BinaryContents *contents, u64 address);

/* Fills in a Location's scopes, but for the symbol of the last, and returns how many there are: 0
 * unless the address is in a Go function. */
u32 go_locate(BinaryContents *contents, u64 address, Detail detail, Scope scopes[DEEPEST_INLINING]);
