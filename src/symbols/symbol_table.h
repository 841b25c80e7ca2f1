/* A binary's symbols by address. Add them all, seal, then look up. */
#pragma once

#include "base/ranges/range_index.h"
#include "symbols/symbol.h"

typedef struct {
    GArray *symbols; /* every Symbol that was added, including aliases */
    RangeIndex *ranges;
} SymbolTable;

enum { RANK_LOCAL = 1, RANK_GLOBAL = 2, RANK_SIZED = 4, RANK_PLT_STUB = 8 };

SymbolTable *symbol_table_new(void);
void symbol_table_free(SymbolTable *table);

/* A symbol without RANK_SIZED ends where the next one starts, if that is before its `size`. */
void symbol_table_add(SymbolTable *table, const Symbol *symbol);
void symbol_table_seal(SymbolTable *table);

Symbol *symbol_table_find(const SymbolTable *table, u64 address);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolTable, symbol_table_free)
