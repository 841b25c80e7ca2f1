/* Symbols, and the scopes that an address resolves to. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *name; /* demangled and safe to print; set when the symbol is first hit */
    Bytes raw_name;   /* ends at a NUL or at `size`, whichever comes first */
    u64 start, size;
    u32 line; /* of its declaration; 0 until that is known */
    u8 rank;  /* among names for one address, the highest wins */
    bool is_plt_stub;
    bool is_inlined; /* known only from debug information, with no start or size */
    u8 column;       /* of its declaration, if inlined; 0 if unknown or too large */
} Symbol;

/* One function that an address is inside, and the source position there. */
typedef struct {
    const Symbol *symbol; /* NULL: unknown */
    const char *file;     /* NULL: unknown */
    u32 line;
} Scope;

enum { DEEPEST_INLINING = 512 };

void symbol_set_name(Symbol *symbol, Arena *arena, bool demangles);
