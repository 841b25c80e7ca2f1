#include "symbols/kernel/kallsyms_table.h"

#include "base/file/file.h"
#include "base/sort.h"
#include "perfdata/abi.h"
#include "system/kallsyms.h"

enum { LONGEST_KERNEL_FUNCTION = 1 << 20 }; /* kallsyms has no sizes */
enum { ORDER_PROBES = 16, SYMBOLS_BETWEEN_RELEASES = 16 };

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

static bool is_own(const KallsymsTable *table, const KallsymsLine *line)
{
    return line->address && (!table->module || bytes_equal_string(line->module, table->module));
}

static bool is_symbol(const KallsymsTable *table, const KallsymsLine *line)
{
    const bool is_of_module = table->module && *table->module;
    return is_own(table, line) && strchr(is_of_module ? "tTwW" : "tTwWdDbB", line->type) &&
           line->name.data[0] != '$';
}

static void read_entries(KallsymsTable *table, const char *anchor, u64 mapping_end)
{
    const Bytes all = bytes_view(table->text);
    table->entries = g_array_new(false, false, sizeof(KallsymsEntry));
    KallsymsLine line;
    for (Cursor rest = cursor_over(all, false); kallsyms_next(&rest, &line);) {
        if (!is_own(table, &line))
            continue;
        if (anchor && bytes_equal_string(line.name, anchor))
            table->anchor_address = line.address;
        table->ends_with_mapping |= line.address == mapping_end;
        if (is_symbol(table, &line))
            add_entry(table->entries, line.address, (size_t)(line.name.data - all.data),
                      line.name.size);
    }
    ARRAY_SORT_BY(KallsymsEntry, address, table->entries);
}

/* From the start of the line that has the byte at `offset`. */
static Cursor text_from(const KallsymsTable *table, size_t offset)
{
    Cursor rest = cursor_over(bytes_view(table->text), false);
    const u8 *newline = offset ? memrchr(rest.at, '\n', offset) : NULL;
    rest.at = newline ? newline + 1 : rest.at;
    return rest;
}

/* The kernel lists its own symbols in order of address, and then those of its modules. */
static u64 key_at(const KallsymsTable *table, size_t offset)
{
    Cursor rest = text_from(table, offset);
    KallsymsLine line;
    return kallsyms_next(&rest, &line) && !line.module.size ? line.address : UINT64_MAX;
}

static bool is_in_order(const KallsymsTable *table)
{
    const size_t step = bytes_view(table->text).size / ORDER_PROBES;
    for (size_t i = 1; i < ORDER_PROBES; i++)
        if (key_at(table, (i - 1) * step) > key_at(table, i * step))
            return false;
    return step >= SMALLEST_PAGE;
}

static void find_anchor(KallsymsTable *table, const char *anchor)
{
    KallsymsLine line;
    for (Cursor rest = text_from(table, 0); !table->anchor_address && kallsyms_next(&rest, &line);)
        if (is_own(table, &line) && bytes_equal_string(line.name, anchor))
            table->anchor_address = line.address;
}

KallsymsTable *kallsyms_table_read(const BinaryFiles *files, GBytes *text, bool is_copy)
{
    const BinaryIdentity *identity = files->identity;
    const bool is_module = identity->kind == BINARY_MODULE;
    const char *anchor = is_module ? KERNEL_ANCHOR : identity->anchor;
    /* Since Linux 6.4, a module's size reaches past its text, and over code that has no name. */
    const char *release = files->options->os_release;
    const bool may_be_scattered = is_module && (!release || strverscmp(release, "6.4") >= 0);
    KallsymsTable *table = g_new(KallsymsTable, 1);
    *table =
        (KallsymsTable){.text = text,
                        .module = is_module                               ? files->short_name
                                  : identity->kind == BINARY_GUEST_KERNEL ? NULL
                                                                          : "",
                        .symbols = intern_table_new(sizeof(Symbol)),
                        .last_size = may_be_scattered ? SMALLEST_PAGE : LONGEST_KERNEL_FUNCTION};
    table->is_searched = is_copy && identity->kind == BINARY_KERNEL && anchor && is_in_order(table);
    if (table->is_searched)
        find_anchor(table, anchor);
    else
        read_entries(table, anchor, identity->start + identity->size);
    return table;
}

void kallsyms_table_free(KallsymsTable *table)
{
    g_bytes_unref(table->text);
    g_clear_pointer(&table->entries, g_array_unref);
    intern_table_free(table->symbols);
    g_free(table);
}

/* These find the last symbol at or before an address. Its size is 0 if no symbol follows it. */

static Symbol search_entries(const KallsymsTable *table, u64 address)
{
    const KallsymsEntry *entries = (const KallsymsEntry *)table->entries->data;
    const size_t next = UPPER_BOUND(KallsymsEntry, address, entries, table->entries->len, address);
    if (!next)
        return (Symbol){0};
    const KallsymsEntry *entry = &entries[next - 1];
    return (Symbol){.raw_name = kallsyms_table_name(table, entry),
                    .start = entry->address,
                    .size =
                        next < table->entries->len ? entries[next].address - entry->address : 0};
}

static Symbol search_text(const KallsymsTable *table, u64 address)
{
    size_t low = 0;
    for (size_t high = bytes_view(table->text).size; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (key_at(table, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const u8 *start = bytes_view(table->text).data;
    KallsymsLine line;
    Symbol symbol = {0};
    for (size_t end = low; end && !symbol.start;) {
        Cursor before = text_from(table, end - 1);
        end = (size_t)(before.at - start);
        if (kallsyms_next(&before, &line) && is_symbol(table, &line) && line.address <= address)
            symbol = (Symbol){.raw_name = line.name, .start = line.address};
    }
    for (Cursor after = text_from(table, low);
         symbol.start && !symbol.size && kallsyms_next(&after, &line) && !line.module.size;)
        if (is_symbol(table, &line) && line.address > address)
            symbol.size = line.address - symbol.start;
    return symbol;
}

Symbol *kallsyms_table_find(KallsymsTable *table, u64 address)
{
    /* Addresses mostly come in order. */
    if (table->last && address - table->last->start < table->last->size)
        return table->last;
    Symbol found =
        table->is_searched ? search_text(table, address) : search_entries(table, address);
    found.size = found.size ? MIN(found.size, LONGEST_KERNEL_FUNCTION) : table->last_size;
    if (!found.start || address - found.start >= found.size)
        return NULL;
    table->last = intern(table->symbols, &found.start, sizeof found.start);
    if (table->last->size)
        return table->last;
    *table->last = found;
    /* The kernel maps many pages around each that a search touches. */
    if (table->is_searched && intern_values(table->symbols)->len % SYMBOLS_BETWEEN_RELEASES == 1)
        file_release_pages(bytes_view(table->text));
    return table->last;
}

/* Finding the lines takes a tenth of the time of reading them all. */
static GArray *search_prefix(const KallsymsTable *table, Bytes prefix)
{
    const Bytes text = bytes_view(table->text);
    GArray *found = ARRAY_OF(KallsymsEntry);
    KallsymsLine line;
    Cursor rest = cursor_over(text, false);
    for (const u8 *at;
         rest.at && (at = memmem(rest.at, cursor_left(&rest), prefix.data, prefix.size));) {
        rest = text_from(table, (size_t)(at - text.data));
        if (kallsyms_next(&rest, &line) &&
            bytes_equal(bytes_slice(line.name, 0, prefix.size), prefix) &&
            search_text(table, line.address).raw_name.data == line.name.data)
            add_entry(found, line.address, (size_t)(line.name.data - text.data), line.name.size);
    }
    file_release_pages(text);
    return found;
}

GArray *kallsyms_table_entries(KallsymsTable *table, Bytes prefix)
{
    if (!table->entries && prefix.size)
        return search_prefix(table, prefix);
    if (!table->entries)
        read_entries(table, NULL, 0);
    return g_array_ref(table->entries);
}
