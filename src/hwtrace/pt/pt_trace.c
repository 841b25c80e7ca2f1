#include "hwtrace/pt/pt_trace.h"

/* Bits of the event's config that AUXTRACE_INFO does not name. They are the processor's own. */
#define CONFIG_POWER_EVENTS BIT(4)
#define CONFIG_PTWRITE BIT(12)
#define CONFIG_EVENT_TRACE BIT(31)
#define CONFIG_NO_TNT BIT(55)

static bool load_libipt(Libipt *functions, GError **error)
{
    void *library = library_load(IPT_LIBRARY);
    return (library LIBIPT_FUNCTIONS(AND_LIBRARY_FINDS)) ||
           fail(error, ERROR_UNSUPPORTED,
                "decoding Intel PT needs " IPT_LIBRARY " (install libipt)");
}

static u64 traced_config(const AuxIndex *index)
{
    FOR_EACH_POINTER(Event, event, index->context.header->events)
        if (event->attr.type == aux_index_info(index, PT_INFO_PMU_TYPE))
            return event->attr.config;
    return 0;
}

/* From "GenuineIntel,6,85,4", or the same in hexadecimal with dashes. */
static struct pt_cpu read_cpu(const char *name)
{
    g_auto(GStrv) words = g_strsplit_set(name, ",-", -1);
    if (g_strv_length(words) != 4 || !str_equal(words[0], "GenuineIntel"))
        return (struct pt_cpu){0};
    const unsigned base = strchr(name, '-') ? 16 : 10;
    return (struct pt_cpu){.vendor = pcv_intel,
                           .family = (u16)g_ascii_strtoull(words[1], NULL, 10),
                           .model = (u8)g_ascii_strtoull(words[2], NULL, base),
                           .stepping = (u8)g_ascii_strtoull(words[3], NULL, base)};
}

static void configure(PtTrace *trace, u64 config)
{
    const AuxIndex *index = trace->index;
    const u64 period_bits = aux_index_info(index, PT_INFO_MTC_PERIOD_BITS);
    trace->config = (struct pt_config){
        .size = sizeof trace->config,
        .cpu = read_cpu(header_string(index->context.header, FEATURE_CPU_ID) ?: ""),
        .cpuid_0x15_ebx = (u32)aux_index_info(index, PT_INFO_TSC_CTC_NUMERATOR),
        .cpuid_0x15_eax = (u32)aux_index_info(index, PT_INFO_TSC_CTC_DENOMINATOR),
        .mtc_freq = period_bits ? (config & period_bits) >> __builtin_ctzll(period_bits) & 15 : 0,
        .nom_freq = (u8)aux_index_info(index, PT_INFO_MAX_NONTURBO_RATIO)};
    if (trace->config.cpu.vendor)
        trace->libipt.pt_cpu_errata(&trace->config.errata, &trace->config.cpu);
}

static void filter_clear(void *filter)
{
    g_free(((AddressFilter *)filter)->path);
}

/* The recorder has made them all like "filter 0x1000/0x20@/bin/ls". */
static void read_filters(PtTrace *trace)
{
    const GArray *info = trace->index->info;
    if (info->len <= PT_INFO_WORDS || !aux_index_info(trace->index, PT_INFO_FILTER_LENGTH))
        return;
    g_autofree char *text = g_strndup((const char *)&g_array_index(info, u64, PT_INFO_WORDS),
                                      (info->len - PT_INFO_WORDS) * sizeof(u64));
    g_autoptr(GRegex) form =
        g_regex_new("\\bfilter +(\\w+) */ *(\\w+) *(?:@ *([^ ,]+))?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(form, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) words = g_match_info_fetch_all(match);
        ARRAY_ADD(AddressFilter, trace->filters, .start = g_ascii_strtoull(words[1], NULL, 0),
                  .size = g_ascii_strtoull(words[2], NULL, 0), .path = g_strdup(words[3]));
    }
}

static TraceTraits traits_of(const PtTrace *trace, u64 config)
{
    const u64 fine = aux_index_info(trace->index, PT_INFO_MTC_BIT) |
                     aux_index_info(trace->index, PT_INFO_CYC_BIT);
    const u32 power = BIT(SYNTH_MWAIT) | BIT(SYNTH_PWRE) | BIT(SYNTH_EXSTOP) | BIT(SYNTH_PWRX);
    return (TraceTraits){.pmu_type = (u32)aux_index_info(trace->index, PT_INFO_PMU_TYPE),
                         .rate = trace->has_clock ? trace->rate : (TickRate){0},
                         .has_fine_clock = trace->has_clock && config & fine,
                         .events = BIT(SYNTH_CBR) | BIT(SYNTH_PSB) |
                                   (config & CONFIG_POWER_EVENTS ? power : 0) |
                                   (config & CONFIG_PTWRITE ? BIT(SYNTH_PTWRITE) : 0),
                         .has_transactions = true};
}

static bool check_packets(const Header *header, u64 config, GError **error)
{
    const char *term = config & CONFIG_EVENT_TRACE ? "event"
                       : config & CONFIG_NO_TNT    ? "notnt"
                                                   : NULL;
    FOR_EACH_POINTER(Event, event, header->events)
        term = event->attr.flags & ATTR_AUX_OUTPUT ? "aux-output" : term;
    return !term ||
           fail(error, ERROR_UNSUPPORTED,
                "libipt cannot follow a trace with the term '%s' (record without it)", term);
}

static void *open_trace(const FormatOptions *options, TraceTraits *traits, GError **error)
{
    const AuxIndex *index = options->index;
    const u64 config = traced_config(index);
    Libipt libipt;
    if (!check_packets(index->context.header, config, error) || !load_libipt(&libipt, error))
        return NULL;
    PtTrace *trace = g_new(PtTrace, 1);
    *trace = (PtTrace){
        .libipt = libipt,
        .index = index,
        .rate = {.shift = aux_index_info(index, PT_INFO_TIME_SHIFT) % 64,
                 .multiplier = aux_index_info(index, PT_INFO_TIME_MULT),
                 .zero = aux_index_info(index, PT_INFO_TIME_ZERO)},
        .has_clock = options->uses_clock && aux_index_info(index, PT_INFO_HAS_TIME_ZERO) &&
                     config & aux_index_info(index, PT_INFO_TSC_BIT),
        .compresses_returns = !(config & aux_index_info(index, PT_INFO_NORETCOMP_BIT)),
        .is_snapshot = aux_index_info(index, PT_INFO_SNAPSHOT),
        .filters = ARRAY_OF(AddressFilter),
        .blocks = POINTERS_FREED_BY(block_cache_free)};
    g_array_set_clear_func(trace->filters, filter_clear);
    configure(trace, config);
    read_filters(trace);
    for (unsigned i = 0; i < options->workers; i++)
        g_ptr_array_add(trace->blocks, block_cache_new(&trace->libipt));
    *traits = traits_of(trace, config);
    return trace;
}

static void free_trace(void *state)
{
    PtTrace *trace = state;
    g_ptr_array_unref(trace->blocks);
    g_array_unref(trace->filters);
    g_free(trace);
}

static u32 measure(void *state, unsigned worker, Bytes code, InstructionSet isa, u32 count,
                   u8 *sizes)
{
    const PtTrace *trace = state;
    const BasicBlock *block =
        code.size ? block_cache_find(trace->blocks->pdata[worker], code, isa) : NULL;
    count = block ? MIN(count, block->count) : 0;
    if (count)
        memcpy(sizes, block->sizes, count);
    return count;
}

const TraceFormat intel_pt_format = {
    .open = open_trace, .free = free_trace, .cut = pt_cut, .decode = pt_decode, .measure = measure};
