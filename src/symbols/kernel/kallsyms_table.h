/* Symbols that stay in kallsyms' text until they are hit: there are over 100,000, and few are. */
#pragma once

#include "base/intern.h"
#include "symbols/search/binary_files.h"
#include "symbols/symbol.h"

typedef struct {
    u64 address;
    u32 name_at, name_size;
} KallsymsEntry;

typedef struct {
    GBytes *text;
    const char *module;     /* whose lines count: "" for the kernel's own, and NULL for all */
    bool is_searched;       /* the text is in order, and is searched in place */
    GArray *entries;        /* NULL until they are needed, if it is */
    InternTable *symbols;   /* by address */
    Symbol *last;           /* that was found */
    u64 last_size;          /* how far the last symbol reaches */
    u64 anchor_address;     /* 0 if absent or hidden */
    bool ends_with_mapping; /* a symbol is exactly at the end of the recorded mapping */
} KallsymsTable;

/* Reads the symbols of the kernel itself, or of one module. Takes over `text`, which may be NULL.
 * If that `is_copy` of /proc/kallsyms, and mapped, little of it is read. */
KallsymsTable *kallsyms_table_read(const BinaryFiles *files, GBytes *text, bool is_copy);
void kallsyms_table_free(KallsymsTable *table);

/* KallsymsEntries, sorted: at least those whose names start with `prefix`. Of consecutive aliases
 * the last is kept, as in perf. The caller unrefs the array. */
GArray *kallsyms_table_entries(KallsymsTable *table, Bytes prefix);
Symbol *kallsyms_table_find(KallsymsTable *table, u64 address);

static inline Bytes kallsyms_table_name(const KallsymsTable *table, const KallsymsEntry *entry)
{
    return bytes_of(bytes_view(table->text).data + entry->name_at, entry->name_size);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KallsymsTable, kallsyms_table_free)
