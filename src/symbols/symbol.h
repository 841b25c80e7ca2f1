/* A function or variable, and what an address in a binary turns out to be. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *name; /* demangled and safe to print; set when the symbol is first hit */
    Bytes raw_name;   /* ends at a NUL or at `size`, whichever comes first */
    u64 start, size;
    u32 line; /* where its source starts, once that is known */
    u8 rank;  /* among names for one address, the highest wins */
    bool is_plt_stub;
    bool is_inlined; /* known only from debug information, with no start or size */
    u8 column;       /* on its line, if it is inlined; 0 if it is not known or does not fit */
} Symbol;

/* One function that an address is inside, and where in its source. */
typedef struct {
    const Symbol *symbol; /* NULL: unknown */
    const char *file;     /* NULL: unknown */
    u32 line;
} Scope;

enum { DEEPEST_INLINING = 512 };

void symbol_set_name(Symbol *symbol, Arena *arena, bool demangles);
