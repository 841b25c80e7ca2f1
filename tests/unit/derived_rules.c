/* Checks rules derived from a real library's code against the CFI that its compiler wrote.
 * LIBRARY names another file, which may be for another processor. */
#include "suites.h"

#include "symbols/catalog.h"
#include "symbols/elf/arm_code.h"
#include "symbols/elf/eh_frame.h"
#include "symbols/elf/elf_file.h"
#include "unwind/derived_rules.h"

#include <dlfcn.h>

enum { FUNCTIONS_APART = 5, INSTRUCTIONS_APART = 7 };

typedef struct {
    u64 right, wrong, unproved;
} Score;

static const CfiRule *return_slot(const CfiRow *row)
{
    for (const CfiRule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        if (rule->target == row->return_register && rule->kind == CFI_AT_CFA)
            return rule;
    return NULL;
}

static bool agree(const CfiRow *derived, const CfiRow *written)
{
    const CfiRule *ours = return_slot(derived), *theirs = return_slot(written);
    return derived->cfa.offset == written->cfa.offset &&
           (!ours || !theirs || ours->offset == theirs->offset);
}

static void judge(Score *score, const CfiRow *derived, const CfiRow *written, u64 offset)
{
    if (!derived || derived->cfa.base != written->cfa.base) {
        score->unproved += !derived;
    } else if (agree(derived, written)) {
        score->right++;
    } else {
        score->wrong++;
        g_test_message("at %" PRIx64 ": %" PRIi64 " for %" PRIi64, offset, derived->cfa.offset,
                       written->cfa.offset);
    }
}

/* glibc's own CFI is wrong in some of its assembly. */
static void assert_nearly_perfect(Score score, unsigned percent_proved,
                                  unsigned right_for_each_wrong)
{
    g_test_message("%" PRIu64 " right, %" PRIu64 " wrong, %" PRIu64 " unproved", score.right,
                   score.wrong, score.unproved);
    g_assert_cmpuint(score.right, >, 500);
    g_assert_cmpuint(score.wrong * right_for_each_wrong, <, score.right);
    g_assert_cmpuint(score.unproved * 100, <,
                     (score.right + score.unproved) * (100 - percent_proved));
}

static GArray *functions_with_cfi(const ElfFile *file)
{
    GArray *functions = ARRAY_OF(FileRange);
    FdeTable *table =
        fde_table_new(file, file->header.e_machine == EM_ARM ? ".debug_frame" : ".eh_frame");
    const GElf_Shdr *text = &elf_file_section(file, ".text")->header;
    Fde fde;
    for (u64 at = 0; at < text->sh_size; at++) {
        if (!fde_table_find(table, text->sh_addr + at, &fde))
            continue;
        const u64 start = text->sh_offset + at;
        ARRAY_ADD(FileRange, functions, .start = start, .end = start + fde.size);
        at += fde.size - 1;
    }
    fde_table_free(table);
    return functions;
}

static void test_against_a_compilers_rules(void)
{
    Dl_info libc;
    g_assert_true(dladdr(dlsym(RTLD_DEFAULT, "fopen"), &libc));
    const char *path = g_getenv("LIBRARY") ?: libc.dli_fname;
    g_autoptr(ElfFile) elf = elf_file_open(path);
    const Arch *arch = arch_of_machine(elf->header.e_machine);
    Catalog *catalog = catalog_new(&(NamingOptions){0});
    const Binary *binary =
        catalog_add(catalog, (BinaryIdentity){.kind = BINARY_FILE, .path = path});
    CfiReader *reader = cfi_reader_new(binary, arch);
    g_autoptr(GArray) arm_code = arm_code_list(elf);
    g_autoptr(GArray) functions = functions_with_cfi(elf);
    g_auto(Arena) arena = {0};
    const Bytes file = binary_image(binary);

    Score leaves = {0}, callers = {0}, tables = {0};
    for (guint i = 0, count = 0; i < functions->len; i += FUNCTIONS_APART) {
        const FileRange function = g_array_index(functions, FileRange, i);
        bool is_reached = true;
        const u64 thumb_bit = binary_thumb_bit(binary, function.start);
        for (u64 at = function.start | thumb_bit, address; at < function.end;) {
            if (arch == &arch_arm && elf_file_address_of(elf, at, &address) &&
                arm_code_at(arm_code, elf, address) == ARM_DATA) {
                at += sizeof(u16);
                continue;
            }
            const Effect effect = arch_effect_at(arch, file, at);
            const bool is_call = effect.control == CONTROL_CALL;
            const Frame frame = {.offset = at + (is_call ? effect.size : 0),
                                 .kind = is_call ? FRAME_UNWOUND : FRAME_EXACT};
            const CfiRow *written = cfi_reader_row(reader, at - thumb_bit);
            const CfiRow *tabled = is_call ? cfi_reader_row_at_call(reader, at) : NULL;
            if (written && tabled)
                judge(&tables, tabled, written, at);
            /* What follows a jump or a call may be padding, whose CFI is arbitrary. */
            is_reached |= effect.move_count || effect.written;
            if (written && written->cfa.kind == CFI_REGISTER_PLUS &&
                (is_call || (is_reached && ++count % INSTRUCTIONS_APART == 0)))
                judge(is_call ? &callers : &leaves,
                      derive_from_returns(arch, file, frame, &arena).row
                          ?: derive_from_start(arch, file, frame, (FileRange){0}, &arena),
                      written, frame.offset);
            is_reached &= effect.control <= CONTROL_BRANCH;
            at += effect.size ?: function.end;
        }
    }
    assert_nearly_perfect(leaves, 90, 500);
    /* On Arm, constants follow the calls that never return. */
    assert_nearly_perfect(callers, 85, arch == &arch_arm ? 80 : 500);
    if (arch == &arch_arm)
        assert_nearly_perfect(tables, 99, 500);
    cfi_reader_free(reader);
    catalog_free(catalog);
}

void add_derived_rule_tests(void)
{
    g_test_add_func("/derived-rules/against-a-compilers", test_against_a_compilers_rules);
}
