#include "symbols/elf/arm_code.h"

#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/plt.h"

static ArmCodeKind kind_of_mapping_symbol(Bytes name)
{
    if (name.size < 3 || name.data[0] != '$' || (name.data[2] && name.data[2] != '.'))
        return ARM_UNKNOWN;
    const u8 letter = name.data[1];
    return letter == 'a' ? ARM_A32 : letter == 't' ? ARM_THUMB : letter == 'd' ? ARM_DATA : 0;
}

/* One function's end comes before the next one's start. */
static int compare_runs(const void *first, const void *second)
{
    const ArmCodeRun *a = first, *b = second;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (int)a->kind - (int)b->kind;
}

GArray *arm_code_list(const ElfFile *named)
{
    g_autoptr(GArray) mapped = ARRAY_OF(ArmCodeRun);
    g_autoptr(GArray) functions = ARRAY_OF(ArmCodeRun);
    for (ElfSymbols at = elf_symbols_open_fullest(named); elf_symbols_next(&at);) {
        const ElfSection *section = elf_file_section_at(named, at.entry.st_shndx);
        const ArmCodeKind kind = kind_of_mapping_symbol(at.name);
        const u64 start = at.entry.st_value & ~UINT64_C(1);
        if (kind && section && section->header.sh_flags & SHF_EXECINSTR) {
            ARRAY_ADD(ArmCodeRun, mapped, .start = start, .kind = kind);
        } else if (GELF_ST_TYPE(at.entry.st_info) == STT_FUNC && at.entry.st_size && start) {
            ARRAY_ADD(ArmCodeRun, functions, .start = start,
                      .kind = at.entry.st_value & 1 ? ARM_THUMB : ARM_A32);
            ARRAY_ADD(ArmCodeRun, functions, .start = start + at.entry.st_size);
        }
    }
    GArray *runs = g_array_ref(mapped->len ? mapped : functions);
    g_array_sort(runs, compare_runs);
    return runs;
}

/* Most of A32's arithmetic, loads and stores start with one of four bytes. In Thumb code those are
 * only some unconditional jumps. */
static bool looks_like_a32(const ElfFile *file, u64 address)
{
    enum { REACH = 48, ENOUGH = 6 };
    unsigned count = 0;
    for (u64 at = address - REACH; at != address + REACH; at += sizeof(u32)) {
        const Bytes code = elf_file_bytes_at(file, at);
        const u8 top = code.size >= sizeof(u32) ? code.data[3] : 0;
        count += (top >= 0xe1 && top <= 0xe3) || top == 0xe5;
    }
    return count >= ENOUGH;
}

ArmCodeKind arm_code_at(const GArray *runs, const ElfFile *file, u64 address)
{
    const size_t after = UPPER_BOUND(ArmCodeRun, start, runs->data, runs->len, address);
    if (after && g_array_index(runs, ArmCodeRun, after - 1).kind)
        return g_array_index(runs, ArmCodeRun, after - 1).kind;
    return address % sizeof(u32) == 0 &&
                   (plt_has_address(file, address) || looks_like_a32(file, address))
               ? ARM_A32
               : ARM_THUMB;
}
