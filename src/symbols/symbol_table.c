#include "symbols/symbol_table.h"

#include "base/sort.h"

enum { STRING_TABLES = DERIVED_PARTS - 1, LEAST_KEPT = 100000 };

#define KEPT_NAME ".symbols"

/* Few symbols are ever hit, so the rest stay in this smaller form, which has no pointers. */
typedef struct {
    u64 start, size;
    u32 name_size; /* from its start to the end of its string table */
    u32 best;      /* of the entries with this start, the one that names it */
    u32 outer;     /* of a best entry: the nearest earlier one that ends later, plus one; or 0 */
    u16 rank, strings;
} SymbolEntry;

struct SymbolTable {
    GArray *added; /* holds the entries, unless `kept` does */
    GBytes *kept;
    const SymbolEntry *entries;
    size_t count;
    Bytes strings[STRING_TABLES];
    InternTable *symbols; /* by entry */
};

SymbolTable *symbol_table_new(void)
{
    SymbolTable *table = g_new(SymbolTable, 1);
    *table = (SymbolTable){.added = g_array_new(false, false, sizeof(SymbolEntry)),
                           .symbols = intern_table_new(sizeof(Symbol))};
    return table;
}

void symbol_table_free(SymbolTable *table)
{
    g_array_unref(table->added);
    g_bytes_unref(table->kept);
    intern_table_free(table->symbols);
    g_free(table);
}

void symbol_table_add(SymbolTable *table, const Symbol *symbol)
{
    const Bytes name = symbol->raw_name;
    for (u16 i = 0; i < STRING_TABLES && name.size <= G_MAXUINT32; i++) {
        Bytes *strings = &table->strings[i];
        if (strings->size && strings->data + strings->size != name.data + name.size)
            continue;
        *strings = name.size > strings->size ? name : *strings;
        ARRAY_ADD(SymbolEntry, table->added, .start = symbol->start, .size = symbol->size,
                  .name_size = (u32)name.size, .rank = symbol->rank, .strings = i);
        return;
    }
}

size_t symbol_table_count(const SymbolTable *table)
{
    return table->count;
}

Symbol symbol_table_at(const SymbolTable *table, size_t index)
{
    const SymbolEntry *entry = &table->entries[index];
    const Bytes strings = table->strings[entry->strings % STRING_TABLES];
    const Bytes name = bytes_slice(strings, strings.size - entry->name_size, entry->name_size);
    return (Symbol){.raw_name = name.size ? name : bytes_of_string(""),
                    .start = entry->start,
                    .size = entry->size,
                    .rank = (u8)entry->rank,
                    .is_plt_stub = entry->rank & RANK_PLT_STUB};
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
static bool is_better_alias(Symbol a, Symbol b)
{
    if (a.rank != b.rank)
        return a.rank > b.rank;
    const int order = COMPARE(leading_underscores(a.raw_name), leading_underscores(b.raw_name));
    return order ? order < 0 : name_length(a.raw_name) > name_length(b.raw_name);
}

static u64 end_of(const SymbolEntry *entry)
{
    return entry->start + entry->size;
}

void symbol_table_seal(SymbolTable *table)
{
    ARRAY_SORT_BY(SymbolEntry, start, table->added);
    SymbolEntry *entries = (SymbolEntry *)table->added->data;
    const u32 count = table->added->len;
    table->entries = entries;
    table->count = count;
    u64 covered_to = 0;
    for (u32 first = 0, next, previous = 0; first < count; first = next) {
        u32 best = first;
        for (next = first + 1; next < count && entries[next].start == entries[first].start; next++)
            if (is_better_alias(symbol_table_at(table, next), symbol_table_at(table, best)))
                best = next;
        SymbolEntry *entry = &entries[best];
        if (entry->rank & RANK_SIZED) {
            covered_to = MAX(covered_to, end_of(entry));
        } else {
            if (next < count)
                entry->size = MIN(entry->size, entries[next].start - entry->start);
            if (entry->start < covered_to) /* a label inside a function ends with it */
                entry->size = MIN(entry->size, covered_to - entry->start);
        }
        while (previous && end_of(&entries[previous - 1]) <= end_of(entry))
            previous = entries[previous - 1].outer;
        entry->outer = previous;
        entries[next - 1].best = best;
        previous = best + 1;
    }
}

/* A kept table may be damaged, so each step must lead to an earlier entry. */
Symbol *symbol_table_find(SymbolTable *table, u64 address)
{
    const SymbolEntry *entries = table->entries;
    size_t after = UPPER_BOUND(SymbolEntry, start, entries, table->count, address);
    for (size_t index = after ? entries[after - 1].best : 0; index < after;
         after = index, index = (size_t)entries[index].outer - 1) {
        if (address >= end_of(&entries[index]))
            continue;
        Symbol *symbol = intern(table->symbols, &index, sizeof index);
        if (!symbol->raw_name.data)
            *symbol = symbol_table_at(table, index);
        return symbol;
    }
    return NULL;
}

void symbol_table_keep(const SymbolTable *table, DerivedKey key)
{
    DerivedItem item = {.parts[0] = bytes_of(table->entries, table->count * sizeof(SymbolEntry))};
    memcpy(&item.parts[1], table->strings, sizeof table->strings);
    if (table->count >= LEAST_KEPT)
        derived_cache_add(key, KEPT_NAME, &item);
}

SymbolTable *symbol_table_find_kept(DerivedKey key)
{
    DerivedItem item;
    GBytes *kept = derived_cache_find(key, KEPT_NAME, &item);
    if (!kept)
        return NULL;
    SymbolTable *table = symbol_table_new();
    table->kept = kept;
    table->entries = (const SymbolEntry *)item.parts[0].data;
    table->count = item.parts[0].size / sizeof(SymbolEntry);
    memcpy(table->strings, &item.parts[1], sizeof table->strings);
    return table;
}
