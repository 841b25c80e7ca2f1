#include "symbols/kernel/kallsyms_table.h"

#include "base/file/file.h"
#include "perfdata/abi.h"
#include "system/kallsyms.h"

enum { LONGEST_KERNEL_FUNCTION = 1 << 20 }; /* kallsyms has no sizes */
enum { RELEASE_STEP = 512 << 10 };

static void add_entry(GArray *entries, u64 address, size_t name_at, size_t name_size)
{
    const KallsymsEntry entry = {
        .address = address, .name_at = (u32)name_at, .name_size = (u32)name_size};
    if (name_at + name_size > G_MAXUINT32)
        return;
    if (entries->len && g_array_index(entries, KallsymsEntry, entries->len - 1).address == address)
        g_array_index(entries, KallsymsEntry, entries->len - 1) = entry;
    else
        g_array_append_val(entries, entry);
}

static int compare_entries(const void *a, const void *b)
{
    return COMPARE(((const KallsymsEntry *)a)->address, ((const KallsymsEntry *)b)->address);
}

KallsymsTable *kallsyms_table_read(const BinaryFiles *files, GBytes *text, bool is_mapped)
{
    const BinaryIdentity *identity = files->identity;
    const char *module = identity->kind == BINARY_MODULE ? files->short_name : "";
    const char *anchor = *module ? KERNEL_ANCHOR : identity->anchor;
    /* Since Linux 6.4, a module's size reaches past its text, and over code that has no name. */
    const char *release = files->options->os_release;
    const bool may_be_scattered = *module && (!release || strverscmp(release, "6.4") >= 0);
    KallsymsTable *table = g_new(KallsymsTable, 1);
    *table =
        (KallsymsTable){.text = text,
                        .entries = g_array_new(false, false, sizeof(KallsymsEntry)),
                        .symbols = intern_table_new(sizeof(Symbol)),
                        .last_size = may_be_scattered ? SMALLEST_PAGE : LONGEST_KERNEL_FUNCTION};
    const Bytes all = bytes_view(text);
    const u8 *unreleased = all.data;
    KallsymsLine line;
    for (Cursor rest = cursor_over(all, false); kallsyms_next(&rest, &line);) {
        if (is_mapped && rest.at - unreleased > RELEASE_STEP) {
            file_release_pages(bytes_of(unreleased, RELEASE_STEP));
            unreleased += RELEASE_STEP;
        }
        if (!line.address ||
            (identity->kind != BINARY_GUEST_KERNEL && !bytes_equal_string(line.module, module)))
            continue;
        if (anchor && bytes_equal_string(line.name, anchor))
            table->anchor_address = line.address;
        table->ends_with_mapping |= line.address == identity->start + identity->size;
        if (strchr(*module ? "tTwW" : "tTwWdDbB", line.type) && line.name.data[0] != '$')
            add_entry(table->entries, line.address, (size_t)(line.name.data - all.data),
                      line.name.size);
    }
    array_sort_if_needed(table->entries, compare_entries);
    return table;
}

void kallsyms_table_free(KallsymsTable *table)
{
    g_bytes_unref(table->text);
    g_array_unref(table->entries);
    intern_table_free(table->symbols);
    g_free(table);
}

Symbol *kallsyms_table_find(KallsymsTable *table, u64 address)
{
    const KallsymsEntry *entries = (const KallsymsEntry *)table->entries->data;
    const size_t next = UPPER_BOUND(KallsymsEntry, address, entries, table->entries->len, address);
    if (!next)
        return NULL;
    const KallsymsEntry *entry = &entries[next - 1];
    const u64 size = next < table->entries->len
                         ? MIN(entries[next].address - entry->address, LONGEST_KERNEL_FUNCTION)
                         : table->last_size;
    if (address - entry->address >= size)
        return NULL;
    Symbol *symbol = intern(table->symbols, &next, sizeof next);
    if (!symbol->size)
        *symbol = (Symbol){
            .raw_name = kallsyms_table_name(table, entry), .start = entry->address, .size = size};
    return symbol;
}
