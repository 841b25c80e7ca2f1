#include "ui/recording/sample_text.h"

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

void data_source_text_write(u64 source, GString *out)
{
    static const struct {
        const char *label;
        SourceWriter *write;
    } parts[] = {{" |OP ", source_write_operation}, {"|LVL ", source_write_level},
                 {"|SNP ", source_write_snoop},     {"|TLB ", source_write_tlb},
                 {"|LCK ", source_write_lock},      {"|BLK  ", source_write_block}};
    text_hex(out, source, 16);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        text_add(out, parts[i].label);
        parts[i].write(source, out);
    }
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
