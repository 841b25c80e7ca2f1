/* Checks perch's scan for functions against libdw, in this program or in the one that LIBRARY
 * names. */
#include "suites.h"

#include "symbols/dwarf/die.h"
#include "symbols/dwarf/function_scan.h"
#include "symbols/dwarf/unit_reader.h"

enum { DAMAGED_COPIES = 200 };

static void list_by_libdw(Dwarf_Die *parent, bool is_nested, GArray *found[2])
{
    FOR_EACH_CHILD(entry, parent) {
        const int tag = dwarf_tag(entry);
        const u64 offset = dwarf_dieoffset(entry);
        if (tag == DW_TAG_subprogram &&
            (dwarf_hasattr(entry, DW_AT_low_pc) || dwarf_hasattr(entry, DW_AT_ranges)))
            g_array_append_val(found[is_nested], offset);
        list_by_libdw(entry, is_nested || (tag != DW_TAG_namespace && tag != DW_TAG_module), found);
    }
}

static guint compare_unit(const DwarfImage *image, Dwarf_Die *root)
{
    g_autoptr(GArray) outer = ARRAY_OF(u64), nested = ARRAY_OF(u64);
    GArray *theirs[] = {outer, nested};
    list_by_libdw(root, false, theirs);
    for (int is_nested = 0; is_nested <= 1; is_nested++) {
        g_autoptr(GArray) ours = function_scan(image, root, is_nested);
        g_assert_cmpmem(ours->data, ours->len * sizeof(u64), theirs[is_nested]->data,
                        theirs[is_nested]->len * sizeof(u64));
    }
    return outer->len;
}

/* Each copy ends where its memory does, so that the sanitizer sees a read past it. */
static void scan_damaged(const DwarfImage *whole, Dwarf_Die *root, u64 unit_end)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const u64 start = dwarf_dieoffset(root);
    for (int i = 0; i < DAMAGED_COPIES; i++) {
        DwarfImage image = *whole;
        Bytes *section = &image.sections[i % 2 ? DWARF_INFO : DWARF_ABBREV];
        section->size = MIN(section->size, unit_end) - (size_t)g_rand_int_range(random, 0, 8);
        g_autofree u8 *copy = g_memdup2(section->data, section->size);
        for (int changes = 0; changes < 1 + i / 10; changes++)
            copy[g_rand_int(random) % section->size] = (u8)g_rand_int(random);
        section->data = copy;
        g_autoptr(GArray) found = function_scan(&image, root, i % 4 < 2);
        FOR_EACH(u64, offset, found)
            g_assert_true(*offset >= start && *offset < unit_end);
    }
}

static void test_against_libdw(void)
{
    g_autoptr(ElfFile) file = elf_file_open(g_getenv("LIBRARY") ?: "/proc/self/exe");
    UnitReader *reader = unit_reader_new(file, NULL, DWARF_LINE, NULL);
    guint functions = 0;
    Dwarf_Die root;
    for (u64 offset = 0, next; unit_reader_next(reader, offset, &next); offset = next) {
        if (!unit_reader_root(reader, offset, &root, &(bool){0}))
            continue;
        functions += compare_unit(&reader->main, &root);
        if (!offset)
            scan_damaged(&reader->main, &root, next);
    }
    unit_reader_free(reader);
    g_assert_cmpuint(functions, >, 0);
}

void add_function_scan_tests(void)
{
    g_test_add_func("/function-scan/against-libdw", test_against_libdw);
}
