#include "symbols/kernel/kallsyms_table.h"

#include "base/intern.h"

enum { LONGEST_KERNEL_FUNCTION = 1 << 20 }; /* kallsyms has no sizes */

typedef struct {
    u64 address;
    u32 name_at, name_size;
} Entry;

struct KallsymsTable {
    GBytes *text;
    Bytes bytes;
    GArray *entries;
    InternTable *symbols; /* by entry */
    u64 last_size;
};

KallsymsTable *kallsyms_table_new(GBytes *text)
{
    KallsymsTable *table = g_new(KallsymsTable, 1);
    *table = (KallsymsTable){.text = text ? g_bytes_ref(text) : NULL,
                             .bytes = bytes_view(text),
                             .entries = g_array_new(false, false, sizeof(Entry)),
                             .symbols = intern_table_new(sizeof(Symbol))};
    return table;
}

void kallsyms_table_free(KallsymsTable *table)
{
    g_bytes_unref(table->text);
    g_array_unref(table->entries);
    intern_table_free(table->symbols);
    g_free(table);
}

void kallsyms_table_add(KallsymsTable *table, u64 address, Bytes name)
{
    GArray *entries = table->entries;
    const size_t at = (size_t)(name.data - table->bytes.data);
    const Entry entry = {.address = address, .name_at = (u32)at, .name_size = (u32)name.size};
    if (at + name.size > G_MAXUINT32)
        return;
    if (entries->len && g_array_index(entries, Entry, entries->len - 1).address == address)
        g_array_index(entries, Entry, entries->len - 1) = entry;
    else
        g_array_append_val(entries, entry);
}

static int compare_entries(const void *a, const void *b)
{
    return COMPARE(((const Entry *)a)->address, ((const Entry *)b)->address);
}

void kallsyms_table_seal(KallsymsTable *table, u64 last_size)
{
    table->last_size = last_size ?: LONGEST_KERNEL_FUNCTION;
    array_sort_if_needed(table->entries, compare_entries);
}

Symbol *kallsyms_table_find(KallsymsTable *table, u64 address)
{
    const Entry *entries = (const Entry *)table->entries->data;
    u32 next = 0;
    for (u32 high = table->entries->len; next < high;) {
        const u32 middle = next + (high - next) / 2;
        if (entries[middle].address <= address)
            next = middle + 1;
        else
            high = middle;
    }
    if (!next)
        return NULL;
    const Entry *entry = &entries[next - 1];
    const u64 size = next < table->entries->len
                         ? MIN(entries[next].address - entry->address, LONGEST_KERNEL_FUNCTION)
                         : table->last_size;
    if (address - entry->address >= size)
        return NULL;
    Symbol *symbol = intern(table->symbols, &next, sizeof next);
    if (!symbol->size)
        *symbol = (Symbol){
            .raw_name = {.data = table->bytes.data + entry->name_at, .size = entry->name_size},
            entry->address,
            size};
    return symbol;
}

void kallsyms_table_visit(const KallsymsTable *table,
                          void (*visit)(void *context, u64 address, Bytes name), void *context)
{
    FOR_EACH(Entry, entry, table->entries)
        visit(context, entry->address,
              bytes_of(table->bytes.data + entry->name_at, entry->name_size));
}
