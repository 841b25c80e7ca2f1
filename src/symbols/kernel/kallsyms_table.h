/* Symbols that stay in kallsyms' text until they are hit. There are over 100,000, and few are
 * hit. */
#pragma once

#include "symbols/symbol.h"

typedef struct KallsymsTable KallsymsTable;

KallsymsTable *kallsyms_table_new(GBytes *text);
void kallsyms_table_free(KallsymsTable *table);

/* `name` must point into the text. Of consecutive aliases the last is kept, as in perf. */
void kallsyms_table_add(KallsymsTable *table, u64 address, Bytes name);
/* `last_size` is how far the last symbol reaches; 0 if the mapping bounds it. */
void kallsyms_table_seal(KallsymsTable *table, u64 last_size);

Symbol *kallsyms_table_find(KallsymsTable *table, u64 address);
void kallsyms_table_visit(const KallsymsTable *table,
                          void (*visit)(void *context, u64 address, Bytes name), void *context);
