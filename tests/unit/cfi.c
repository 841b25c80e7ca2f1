/* Checks the rows of perch's CFI interpreter against libdw's. LIBRARY names another file. */
#include "suites.h"

#include "symbols/dwarf/cfi_row.h"
#include "symbols/elf/elf_file.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>

/* libdw has decoded the expression, but says where each operation started. */
static void assert_same_expression(const CfiRule *ours, const Dwarf_Op *theirs, size_t count)
{
    g_assert_cmpuint(count, >, 0);
    for (const Dwarf_Op *each = theirs; each < theirs + count; each++) {
        g_assert_cmpuint(each->offset, <, ours->expression_size);
        g_assert_cmpuint(each->atom, ==, ours->expression[each->offset]);
    }
}

static void assert_same_cfa(const CfiRule *ours, Dwarf_Frame *frame)
{
    Dwarf_Op *theirs;
    size_t count;
    g_assert_cmpint(dwarf_frame_cfa(frame, &theirs, &count), ==, 0);
    if (ours->kind == CFI_IS_EXPRESSION) {
        assert_same_expression(ours, theirs, count);
        return;
    }
    g_assert_true(ours->kind == CFI_REGISTER_PLUS && count == 1 && theirs->atom == DW_OP_bregx);
    g_assert_cmpuint(ours->base, ==, theirs->number);
    g_assert_cmpint(ours->offset, ==, theirs->number2);
}

static void assert_same_rule(const CfiRule *ours, const Dwarf_Op *theirs, size_t count)
{
    g_assert_cmpuint(count, >, 0);
    if (ours->kind == CFI_REGISTER_PLUS) {
        g_assert_true(count == 1 && theirs->atom == DW_OP_regx && !ours->offset);
        g_assert_cmpuint(ours->base, ==, theirs->number);
        return;
    }
    const bool is_value = theirs[count - 1].atom == DW_OP_stack_value;
    g_assert_cmpint(is_value, ==, ours->kind == CFI_CFA_PLUS || ours->kind == CFI_IS_EXPRESSION);
    g_assert_cmpuint(theirs->atom, ==, DW_OP_call_frame_cfa);
    count -= 1 + is_value;
    if (ours->kind >= CFI_AT_EXPRESSION)
        assert_same_expression(ours, theirs + 1, count);
    else
        g_assert_cmpint(ours->offset, ==, count ? theirs[1].number : 0);
}

static int dwarf_number(const Arch *arch, int number)
{
    return number == arch->return_register ? arch->dwarf_return_register ?: number : number;
}

static void assert_same_row(const Arch *arch, const CfiRow *row, const CfiRule *rules,
                            Dwarf_Frame *frame)
{
    bool is_signal_frame;
    g_assert_cmpint(dwarf_frame_info(frame, NULL, NULL, &is_signal_frame), ==,
                    dwarf_number(arch, row->return_register));
    g_assert_cmpint(is_signal_frame, ==, row->is_signal_frame);
    assert_same_cfa(&row->cfa, frame);
    const CfiRule *rule = rules;
    for (int number = 0; number < (int)arch->register_count; number++) {
        Dwarf_Op space[3], *theirs;
        size_t count;
        g_assert_cmpint(
            dwarf_frame_register(frame, dwarf_number(arch, number), space, &theirs, &count), ==, 0);
        /* libdw takes s390's r14 to be undefined, and Arm's pc to be in lr, unless told otherwise.
         */
        if (number == row->return_register && (arch != &arch_s390 || row->is_outermost))
            g_assert_cmpint(row->is_outermost, ==, !count && theirs);
        if (rule < rules + row->rule_count && rule->target == number)
            assert_same_rule(rule++, theirs, count);
        else if (count && (arch != &arch_arm ||
                           number != arch->sampled_ip)) /* libdw adds the ABI's rule that the stack
                                                           pointer was the CFA */
            g_assert_true(count == 2 && theirs[1].atom == DW_OP_stack_value);
    }
    g_assert_cmpint(rule - rules, ==, row->rule_count);
}

static bool has_same_row(const Arch *arch, FdeTable *table, u64 address, Dwarf_Frame *frame)
{
    Fde fde;
    CfiRow row;
    CfiRule rules[CFI_MOST_REGISTERS];
    const bool has_row =
        fde_table_find(table, address, &fde) && cfi_row_at(&fde, address, arch, &row, rules);
    if (has_row && frame)
        assert_same_row(arch, &row, rules, frame);
    return has_row == (frame != NULL);
}

/* Compares the first and last byte of each row, and each byte between functions. */
static u64 compare_section(const ElfFile *file, const char *section_name, Dwarf_CFI *cfi)
{
    FdeTable *table = fde_table_new(file, section_name);
    const GElf_Shdr *text = &elf_file_section(file, ".text")->header;
    const Arch *arch = arch_of_machine(file->header.e_machine);
    u64 rows = 0;
    for (u64 at = text->sh_addr, end; at <= text->sh_addr + text->sh_size; at = end) {
        g_autofree Dwarf_Frame *frame = NULL;
        end = at + 1;
        if (dwarf_cfi_addrframe(cfi, at, &frame) == 0)
            dwarf_frame_info(frame, NULL, &end, NULL);
        if (!has_same_row(arch, table, at, frame) || !has_same_row(arch, table, end - 1, frame))
            g_error("only one of the two has a row at %" PRIx64, at);
        rows += frame != NULL;
    }
    fde_table_free(table);
    return rows;
}

static void test_against_libdw(void)
{
    Dl_info libc;
    g_assert_true(dladdr(dlsym(RTLD_DEFAULT, "fopen"), &libc));
    g_autoptr(ElfFile) file = elf_file_open(g_getenv("LIBRARY") ?: libc.dli_fname);
    u64 rows = 0;
    if (elf_file_section(file, ".eh_frame")) {
        Dwarf_CFI *cfi = dwarf_getcfi_elf(file->elf);
        rows += compare_section(file, ".eh_frame", cfi);
        dwarf_cfi_end(cfi);
    }
    if (elf_file_section(file, ".debug_frame")) {
        Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
        rows += compare_section(file, ".debug_frame", dwarf_getcfi(dwarf));
        dwarf_end(dwarf);
    }
    g_test_message("%" PRIu64 " rows", rows);
    g_assert_cmpuint(rows, >, 0);
}

void add_cfi_tests(void)
{
    g_test_add_func("/cfi/against-libdw", test_against_libdw);
}
