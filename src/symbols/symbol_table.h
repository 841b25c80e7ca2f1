/* A binary's symbols by address. Add them all, seal, then look up. */
#pragma once

#include "base/intern.h"
#include "symbols/cache/derived_cache.h"
#include "symbols/symbol.h"

typedef struct SymbolTable SymbolTable;

enum { RANK_LOCAL = 1, RANK_GLOBAL = 2, RANK_SIZED = 4, RANK_PLT_STUB = 8 };

SymbolTable *symbol_table_new(void);
void symbol_table_free(SymbolTable *table);

/* A symbol without RANK_SIZED ends where the next one starts, if that is before its `size`. Its
 * `raw_name` must reach to the end of its string table, and there can be three of those. */
void symbol_table_add(SymbolTable *table, const Symbol *symbol);
void symbol_table_seal(SymbolTable *table);

Symbol *symbol_table_find(SymbolTable *table, u64 address);

/* A copy of each symbol that was added, including aliases, in order of address. */
size_t symbol_table_count(const SymbolTable *table);
Symbol symbol_table_at(const SymbolTable *table, size_t index);

/* A sealed table is kept if it is large. */
void symbol_table_keep(const SymbolTable *table, DerivedKey key);
/* NULL if none was kept. */
SymbolTable *symbol_table_find_kept(DerivedKey key);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolTable, symbol_table_free)
