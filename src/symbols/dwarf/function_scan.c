#include "symbols/dwarf/function_scan.h"

#include "base/sort.h"
#include "symbols/dwarf/form.h"

#include <dwarf.h>

/* A stretch of values that have fixed sizes, and then one value that has to be read. */
typedef struct {
    u64 fixed_size;
    u64 form;
    bool is_sibling;
} Stretch;

typedef struct {
    u64 code;
    u32 first, end; /* of its stretches */
    u64 last_size;  /* of the values after them */
    bool has_children, is_namespace, is_function_with_code;
} Abbreviation;

typedef struct {
    FormSizes sizes;
    GArray *abbreviations, *stretches;
} AbbreviationTable;

static Abbreviation read_abbreviation(AbbreviationTable *table, Cursor *in, u64 code)
{
    const u64 tag = cursor_leb128(in);
    Abbreviation read = {.code = code,
                         .first = table->stretches->len,
                         .has_children = cursor_u8(in) == DW_CHILDREN_yes,
                         .is_namespace = tag == DW_TAG_namespace || tag == DW_TAG_module};
    for (;;) {
        const u64 name = cursor_leb128(in), form = cursor_leb128(in);
        if (!name && !form)
            break;
        if (form == DW_FORM_implicit_const)
            cursor_leb128(in);
        read.is_function_with_code |=
            tag == DW_TAG_subprogram && (name == DW_AT_low_pc || name == DW_AT_ranges);
        const bool is_sibling =
            name == DW_AT_sibling && form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
        const int size = form_size(form, table->sizes);
        if (size != FORM_SIZE_VARIES && !is_sibling) {
            read.last_size += (u64)size;
            continue;
        }
        ARRAY_ADD(Stretch, table->stretches, .fixed_size = read.last_size, .form = form,
                  .is_sibling = is_sibling);
        read.last_size = 0;
    }
    read.end = table->stretches->len;
    return read;
}

static void read_abbreviations(AbbreviationTable *table, Cursor in)
{
    for (u64 code; (code = cursor_leb128(&in));) {
        const Abbreviation read = read_abbreviation(table, &in, code);
        g_array_append_val(table->abbreviations, read);
    }
    ARRAY_SORT_BY(Abbreviation, code, table->abbreviations);
}

/* Compilers number them from 1, without gaps. */
static inline const Abbreviation *find_abbreviation(const AbbreviationTable *table, u64 code)
{
    const Abbreviation *all = (const Abbreviation *)table->abbreviations->data;
    const size_t count = table->abbreviations->len;
    if (G_LIKELY(code <= count && all[code - 1].code == code))
        return &all[code - 1];
    const size_t next = UPPER_BOUND(Abbreviation, code, all, count, code);
    return next && all[next - 1].code == code ? &all[next - 1] : NULL;
}

/* Returns the offset in the unit of the DIE's next sibling; 0 if it does not say. */
static inline u64 skip_values(const AbbreviationTable *table, const Abbreviation *abbreviation,
                              Cursor *in)
{
    u64 sibling = 0;
    for (u32 i = abbreviation->first; i < abbreviation->end; i++) {
        const Stretch *stretch = &g_array_index(table->stretches, Stretch, i);
        cursor_skip(in, stretch->fixed_size);
        if (!stretch->is_sibling)
            form_skip(in, stretch->form, table->sizes);
        else if (stretch->form == DW_FORM_ref_udata)
            sibling = cursor_leb128(in);
        else
            sibling = cursor_unsigned(in, (size_t)form_size(stretch->form, table->sizes));
    }
    cursor_skip(in, abbreviation->last_size);
    return sibling;
}

/* `unit` is the offset of the unit's header, and `in` starts at its root. */
static void scan_entries(const AbbreviationTable *table, const u8 *section, u64 unit, Cursor in,
                         bool wants_nested, GArray *found)
{
    u64 depth = 0, nesting = 0; /* the second counts from the outermost that is no namespace */
    do {
        const u64 offset = (u64)(in.at - section), code = cursor_leb128(&in);
        if (!code) {
            depth -= depth > 0;
            nesting -= nesting > 0;
            continue;
        }
        const Abbreviation *abbreviation = find_abbreviation(table, code);
        if (!abbreviation)
            return;
        const u64 sibling = unit + skip_values(table, abbreviation, &in);
        if (abbreviation->is_function_with_code && wants_nested == (nesting > 0) && !in.overrun)
            g_array_append_val(found, offset);
        if (!abbreviation->has_children)
            continue;
        const bool nests = nesting || (depth && !abbreviation->is_namespace);
        if (nests && !wants_nested && sibling > (u64)(in.at - section)) {
            cursor_skip(&in, sibling - (u64)(in.at - section));
        } else {
            depth++;
            nesting += nests;
        }
    } while (depth && !in.overrun);
}

GArray *function_scan(const DwarfImage *image, Dwarf_Die *root, bool wants_nested)
{
    GArray *found = ARRAY_OF(u64);
    g_autoptr(GArray) abbreviations = ARRAY_OF(Abbreviation), stretches = ARRAY_OF(Stretch);
    AbbreviationTable table = {.abbreviations = abbreviations, .stretches = stretches};
    const Bytes info = image->sections[DWARF_INFO];
    const u64 start = dwarf_dieoffset(root), unit = start - dwarf_cuoffset(root);
    Dwarf_Off table_at, end;
    if (dwarf_next_unit(image->dwarf, unit, &end, NULL, &table.sizes.version, &table_at,
                        &table.sizes.address_size, &table.sizes.offset_size, NULL, NULL) != 0)
        return found;
    Cursor declarations = cursor_over(image->sections[DWARF_ABBREV], image->swap);
    cursor_skip(&declarations, table_at);
    read_abbreviations(&table, declarations);
    Cursor entries = cursor_over(bytes_of(info.data, MIN(end, info.size)), image->swap);
    cursor_skip(&entries, start);
    scan_entries(&table, info.data, unit, entries, wants_nested, found);
    return found;
}
