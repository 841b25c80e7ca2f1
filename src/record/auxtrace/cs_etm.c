/* Arm CoreSight: each CPU's trace unit, which is an ETMv3, an ETMv4 or an ETE. */
#include "perfdata/pack.h"
#include "record/auxtrace/trace_kind.h"
#include "system/sysfs.h"

enum {
    /* Newer readers take trace IDs from AUX_OUTPUT_HW_ID records whatever the version. */
    INFO_VERSION = 1,
    /* A kernel that writes no such records gives CPUs the even IDs from here. */
    FIRST_TRACE_ID = 0x10,
    TRACE_ID_COUNT = 48,
    ETE_ARCHITECTURE = 0x5a13, /* in the low half of TRCDEVARCH */
    SIZE_OF_32_BITS = 4,       /* as TRCIDR2 gives the sizes of context IDs */
};

/* For each term, the bits that the kernel sets in TRCCONFIGR, and any that TRCIDR0 must have. */
static const struct {
    const char *term;
    u64 bits, needs;
} config_bits[] = {
    {"branch_broadcast", BIT(3), BIT(5)}, {"cycacc", BIT(4), BIT(7)}, {"contextid1", BIT(6)},
    {"contextid2", BIT(7) | BIT(15)},     {"timestamp", BIT(11)},     {"retstack", BIT(12), BIT(9)},
};

/* -1 if the trace unit has no such file. */
static i64 unit_number(const Pmu *pmu, int cpu, const char *file)
{
    g_autofree char *path = g_strdup_printf("cpu%d/%s", cpu, file);
    return pmu_number(pmu, path, -1);
}

static u64 unit_register(const Pmu *pmu, int cpu, const char *file)
{
    const i64 value = unit_number(pmu, cpu, file);
    return (u64)MAX(value, 0);
}

/* 0 if the CPU has no trace unit. */
static u64 unit_magic(const Pmu *pmu, int cpu)
{
    if ((u16)unit_register(pmu, cpu, "mgmt/trcdevarch") == ETE_ARCHITECTURE)
        return ETE_MAGIC;
    if (unit_number(pmu, cpu, "trcidr/trcidr0") >= 0)
        return ETM4_MAGIC;
    return unit_number(pmu, cpu, "mgmt/etmccer") >= 0 ? ETM3_MAGIC : 0;
}

/* `contextid` is another name for whichever of the two registers holds the thread's id. Before
 * Linux 5.12 it was the only name, of the first. */
static u64 term_mask(const Pmu *pmu, const char *term)
{
    return pmu_term_mask(pmu, term)
               ?: str_equal(term, "contextid1") ? pmu_term_mask(pmu, "contextid")
                                                : 0;
}

/* The bits of the config that ask for what this unit cannot do. The kernel would ignore them, and
 * a decoder would be misled. */
static u64 unit_lacks(const Pmu *pmu, int cpu)
{
    const u64 idr0 = unit_register(pmu, cpu, "trcidr/trcidr0"),
              idr2 = unit_register(pmu, cpu, "trcidr/trcidr2");
    const u64 timestamp_size = idr0 >> 24 & 0x1f, context_size = idr2 >> 5 & 0x1f,
              vmid_size = idr2 >> 10 & 0x1f, vmid_options = idr2 >> 29 & 3;
    const bool has_idr0 = unit_magic(pmu, cpu) != ETM3_MAGIC;
    u64 lacking = 0;
    for (size_t i = 0; has_idr0 && i < G_N_ELEMENTS(config_bits); i++)
        if (config_bits[i].needs & ~idr0)
            lacking |= term_mask(pmu, config_bits[i].term);
    return lacking | (timestamp_size ? 0 : term_mask(pmu, "timestamp")) |
           (context_size == SIZE_OF_32_BITS ? 0 : term_mask(pmu, "contextid1")) |
           (vmid_options && vmid_size >= SIZE_OF_32_BITS ? 0 : term_mask(pmu, "contextid2"));
}

static bool check_named(const EventSpec *spec, u64 lacking, int cpu, GError **error)
{
    static const char *const terms[] = {"timestamp", "contextid", "contextid1",      "contextid2",
                                        "cycacc",    "retstack",  "branch_broadcast"};
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
        if (spec->event.attr.config & lacking & pmu_term_mask(spec->pmu, terms[i]))
            return fail(error, ERROR_UNSUPPORTED,
                        "the trace unit of CPU %d lacks the term '%s' (leave it out)", cpu,
                        terms[i]);
    return true;
}

static bool configure(EventSpec *spec, const SamplingOptions *options, GError **error)
{
    g_autoptr(GArray) online = sysfs_cpus("devices/system/cpu/online") ?: ARRAY_OF(int);
    g_autoptr(GArray) cpus = ARRAY_OF(int);
    u64 lacking = 0;
    FOR_EACH(int, cpu, online) {
        if (!unit_magic(spec->pmu, *cpu))
            continue;
        g_array_append_val(cpus, *cpu);
        lacking |= unit_lacks(spec->pmu, *cpu);
        if (!check_named(spec, lacking, *cpu, error))
            return false;
    }
    if (!cpus->len)
        return fail(error, ERROR_UNSUPPORTED,
                    "no CPU has a trace unit (is the module coresight-etm4x loaded?)");
    const guint missing = online->len - cpus->len;
    if (missing && options->trace.warn)
        options->trace.warn("warning: %u CPU%s no trace unit, and will not be traced", missing,
                            missing == 1 ? " has" : "s have");
    event_spec_restrict_cpus(spec, cpus);
    /* Times put the CPUs' traces in order, and context IDs say which thread ran. */
    if (!options->per_thread || options->time == CHOICE_YES)
        event_spec_default_term(spec, "timestamp", 1);
    if (!options->per_thread)
        event_spec_default_term(spec, "contextid", 1);
    spec->event.attr.config &= ~lacking;
    return true;
}

static u64 etm4_config(const EventSpec *spec)
{
    u64 config = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(config_bits); i++)
        if (spec->event.attr.config & term_mask(spec->pmu, config_bits[i].term))
            config |= config_bits[i].bits;
    return config;
}

static void pack_block(u64 magic, int cpu, const u64 *registers, size_t count, GByteArray *out)
{
    const u64 words[ETM_BLOCK_WORDS] = {
        [ETM_BLOCK_MAGIC] = magic, [ETM_BLOCK_CPU] = (u64)cpu, [ETM_BLOCK_COUNT] = count};
    pack_bytes(out, words, sizeof words);
    pack_bytes(out, registers, count * sizeof(u64));
}

static void pack_unit(const EventSpec *spec, int cpu, GByteArray *out)
{
    const Pmu *pmu = spec->pmu;
    const u64 magic = unit_magic(pmu, cpu),
              trace_id = FIRST_TRACE_ID + 2 * (u64)(cpu % TRACE_ID_COUNT);
    if (magic == ETM3_MAGIC) {
        /* The terms have the bits of ETMCR. */
        const u64 registers[] = {[ETM3_ETMCR] = spec->event.attr.config,
                                 [ETM3_ETMTRACEIDR] = trace_id,
                                 [ETM3_ETMCCER] = unit_register(pmu, cpu, "mgmt/etmccer"),
                                 [ETM3_ETMIDR] = unit_register(pmu, cpu, "mgmt/etmidr")};
        pack_block(magic, cpu, registers, ETM3_REGISTERS, out);
        return;
    }
    u64 registers[ETE_REGISTERS + 1] = {
        [ETM4_TRCCONFIGR] = etm4_config(spec),
        [ETM4_TRCTRACEIDR] = trace_id,
        [ETM4_TRCIDR0] = unit_register(pmu, cpu, "trcidr/trcidr0"),
        [ETM4_TRCIDR1] = unit_register(pmu, cpu, "trcidr/trcidr1"),
        [ETM4_TRCIDR2] = unit_register(pmu, cpu, "trcidr/trcidr2"),
        [ETM4_TRCIDR8] = unit_register(pmu, cpu, "trcidr/trcidr8"),
        [ETM4_TRCAUTHSTATUS] = unit_register(pmu, cpu, "mgmt/trcauthstatus"),
        [ETE_TRCDEVARCH] = unit_register(pmu, cpu, "mgmt/trcdevarch")};
    const size_t count = magic == ETE_MAGIC ? ETE_REGISTERS : ETM4_REGISTERS;
    registers[count] = (u64)unit_number(pmu, cpu, "ts_source");
    pack_block(magic, cpu, registers, count + 1, out);
}

static void pack_info(const TraceSetup *setup, GByteArray *out)
{
    const u64 words[ETM_INFO_WORDS] = {[ETM_INFO_VERSION] = INFO_VERSION,
                                       [ETM_INFO_TYPE_AND_CPUS] =
                                           (u64)setup->spec->pmu->type << 32 | setup->cpus->len,
                                       [ETM_INFO_SNAPSHOT] = setup->takes_snapshots};
    pack_bytes(out, words, sizeof words);
    FOR_EACH(int, cpu, setup->cpus)
        pack_unit(setup->spec, *cpu, out);
}

const TraceKind cs_etm_trace = {
    .type = AUXTRACE_CS_ETM,
    /* An ETR has a buffer of the same size, which the kernel copies from at each context switch. */
    .usual_area_size = 4 << 20,
    .is_of_instructions = true,
    .configure = configure,
    .pack_info = pack_info,
};
