#include "symbols/symbol_table.h"

SymbolTable *symbol_table_new(void)
{
    SymbolTable *table = g_new0(SymbolTable, 1);
    table->symbols = g_array_new(false, false, sizeof(Symbol));
    table->ranges = range_index_new();
    return table;
}

void symbol_table_free(SymbolTable *table)
{
    g_array_unref(table->symbols);
    g_array_unref(table->ranges);
    g_free(table);
}

void symbol_table_add(SymbolTable *table, const Symbol *symbol)
{
    g_array_append_vals(table->symbols, symbol, 1);
}

static size_t leading_underscores(Bytes name)
{
    size_t count = 0;
    while (count < name.size && name.data[count] == '_')
        count++;
    return count;
}

static size_t name_length(Bytes name)
{
    return strnlen((const char *)name.data, name.size);
}

/* Chooses among aliases as perf does, so that profiles from the two tools agree. */
static bool is_better_alias(const Symbol *a, const Symbol *b)
{
    if (a->rank != b->rank)
        return a->rank > b->rank;
    const int order = COMPARE(leading_underscores(a->raw_name), leading_underscores(b->raw_name));
    return order ? order < 0 : name_length(a->raw_name) > name_length(b->raw_name);
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const Symbol *)a)->start, ((const Symbol *)b)->start);
}

void symbol_table_seal(SymbolTable *table)
{
    array_sort_if_needed(table->symbols, compare_starts);
    Symbol *symbols = (Symbol *)table->symbols->data;
    const u32 count = table->symbols->len;
    u64 covered_to = 0;
    for (u32 next = 0; next < count;) {
        u32 best = next;
        for (next++; next < count && symbols[next].start == symbols[best].start; next++)
            if (is_better_alias(&symbols[next], &symbols[best]))
                best = next;
        Symbol *symbol = &symbols[best];
        if (symbol->rank & RANK_SIZED) {
            covered_to = MAX(covered_to, symbol->start + symbol->size);
        } else {
            if (next < count)
                symbol->size = MIN(symbol->size, symbols[next].start - symbol->start);
            if (symbol->start < covered_to) /* a label inside a function ends with it */
                symbol->size = MIN(symbol->size, covered_to - symbol->start);
        }
        range_index_add(table->ranges, symbol->start, symbol->start + symbol->size, best);
    }
    range_index_seal(table->ranges);
}

Symbol *symbol_table_find(const SymbolTable *table, u64 address)
{
    u32 index = range_index_find(table->ranges, address);
    return index == RANGE_NONE ? NULL : &g_array_index(table->symbols, Symbol, index);
}
