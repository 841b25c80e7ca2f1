#include "output/sample_text.h"

#include "base/text.h"

const char *register_name(const Arch *arch, unsigned number)
{
    return arch && number < arch->name_count ? arch->register_names[number] : "unknown";
}

void registers_text_write(const SampleRegisters *registers, const Arch *arch, GString *out)
{
    if (!registers->abi)
        return;
    g_string_append_printf(out, " ABI:%" PRIu64 " ", registers->abi);
    u64 value;
    for (unsigned number = 0; number < 64; number++)
        if (sample_register(registers, number, &value))
            g_string_append_printf(out, "%5s:0x%" PRIx64 " ", register_name(arch, number), value);
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The names of the bits that are set; "N/A" if there are none. */
static void write_bits(u64 bits, const char *const *names, const char *between, GString *out)
{
    const size_t start = out->len;
    for (unsigned bit = 0; names[bit]; bit++)
        if (bits & BIT(bit))
            g_string_append_printf(out, "%s%s", out->len > start ? between : "", names[bit]);
    text_add(out, out->len > start ? "" : "N/A");
}

/* Levels and TLBs start with the same three bits: not available, hit and miss. */
static const char *hit_or_miss(u64 bits)
{
    return bits & PERF_MEM_LVL_HIT ? " hit" : bits & PERF_MEM_LVL_MISS ? " miss" : "";
}

static void write_level(u64 source, GString *out)
{
    static const char *const numbered[16] = {
        [1] = "L1",          "L2",      "L3",       "L4",   "L2 MHB",
        "Memory-side Cache", "L0",      "Uncached", "CXL",  "I/O",
        "Any cache",         "LFB/MAB", "RAM",      "PMEM",
    };
    const u64 level = source >> PERF_MEM_LVL_SHIFT;
    const char *name = numbered[source >> PERF_MEM_LVLNUM_SHIFT & 0xf];
    if (name)
        g_string_append_printf(out, "%s%s", source & BIT(PERF_MEM_REMOTE_SHIFT) ? "Remote " : "",
                               name);
    else
        write_bits(level >> 3,
                   NAMES("L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)",
                         "Remote RAM (2 hops)", "Remote Cache (1 hop)", "Remote Cache (2 hops)",
                         "I/O", "Uncached"),
                   " or ", out);
    text_add(out, hit_or_miss(level));
}

void data_source_text_write(u64 source, GString *out)
{
    const u64 snoop =
        (source >> (PERF_MEM_SNOOP_SHIFT + 1) & 0xf) | (source >> PERF_MEM_SNOOPX_SHIFT & 3) << 4;
    const u64 lock = source >> PERF_MEM_LOCK_SHIFT, tlb = source >> PERF_MEM_TLB_SHIFT;
    text_hex(out, source, 16);
    text_add(out, " |OP ");
    write_bits(source >> 1, NAMES("LOAD", "STORE", "PFETCH", "EXEC"), " or ", out);
    text_add(out, "|LVL ");
    write_level(source, out);
    text_add(out, "|SNP ");
    write_bits(snoop, NAMES("None", "Hit", "Miss", "HitM", "Fwd", "Peer"), " or ", out);
    text_add(out, "|TLB ");
    write_bits(tlb >> 3, NAMES("L1", "L2", "Walker", "Fault"), " or ", out);
    text_add(out, hit_or_miss(tlb));
    text_add(out, lock & PERF_MEM_LOCK_NA       ? "|LCK N/A"
                  : lock & PERF_MEM_LOCK_LOCKED ? "|LCK Yes"
                                                : "|LCK No");
    text_add(out, "|BLK  ");
    write_bits(source >> (PERF_MEM_BLK_SHIFT + 1), NAMES("Data", "Addr"), " ", out);
}

void page_size_text_write(u64 size, GString *out)
{
    const char *unit = "BKMGT";
    for (; size >= 1024 && unit[1]; unit++)
        size /= 1024;
    if (size)
        g_string_append_printf(out, "%" PRIu64 "%c", size, *unit);
    else
        text_add(out, "N/A");
}

void branch_flags_text_write(const Branch *branch, GString *out)
{
    static const char *const types[16] = {
        "",       "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",   "SYSCALL",
        "SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX", "",
    };
    const char letters[] = {
        '/', (char)(branch->mispredicted ? 'M' : branch->predicted ? 'P' : '-'),
        '/', branch->in_transaction ? 'X' : '-',
        '/', branch->aborted ? 'A' : '-',
        '/',
    };
    text_bytes(out, letters, sizeof letters);
    text_unsigned(out, branch->cycles, 0);
    text_char(out, '/');
    text_add(out, types[branch->type]);
}

void misc_text_write(const Record *record, GString *out)
{
    static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {"",  "K", "U", "H",
                                                                         "G", "g", "",  ""};
    const u32 type = record->type;
    text_add(out, modes[record_cpu_mode(record)]);
    /* One bit, whose meaning depends on the type. */
    if (!(record->misc & PERF_RECORD_MISC_MMAP_DATA))
        return;
    if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
        text_char(out, 'M');
    else if (type == PERF_RECORD_COMM)
        text_char(out, 'E');
    else if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE)
        text_add(out, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
}
