/* Intel Processor Trace. The checks are those of the kernel's driver, which says only EINVAL. */
#include "perfdata/pack.h"
#include "record/auxtrace/trace_kind.h"

/* The usual period is an MTC packet every 8 ticks of the crystal, and a PSB every 16 KiB. */
enum { USUAL_PERIOD = 3, LARGEST_VALUE = 15, SHORTEST_PSB_PERIOD = 2048 };

/* Terms that only some processors have. `values` names a bitmap of the valid ones. */
static const struct OptionalTerm {
    const char *name, *capability, *values;
} optional_terms[] = {
    {"cyc", "psb_cyc"},
    {"cyc_thresh", "psb_cyc", "cycle_thresholds"},
    {"psb_period", "psb_cyc", "psb_periods"},
    {"mtc", "mtc"},
    {"mtc_period", "mtc", "mtc_periods"},
    {"ptw", "ptwrite"},
    {"fup_on_ptw", "ptwrite"},
    {"pwr_evt", "power_event_trace"},
    {"event", "event_trace"},
    {"notnt", "tnt_disable"},
    {0},
};

static u64 capability(const Pmu *pmu, const char *name)
{
    g_autofree char *text = pmu_capability(pmu, name);
    return text ? g_ascii_strtoull(text, NULL, 16) : 0;
}

/* The greatest valid period up to the usual one, or else the least. */
static u64 choose_period(u64 valid)
{
    const u64 shorter = valid & (BIT(USUAL_PERIOD + 1) - 1);
    return (u64)(shorter ? g_bit_nth_msf(shorter, -1) : g_bit_nth_lsf(valid, -1));
}

static void set_defaults(EventSpec *spec)
{
    const Pmu *pmu = spec->pmu;
    const u64 mtc_periods = capability(pmu, "mtc") ? capability(pmu, "mtc_periods") : 0,
              psb_periods = capability(pmu, "psb_cyc") ? capability(pmu, "psb_periods") : 0;
    event_spec_default_term(spec, "tsc", 1);
    event_spec_default_term(spec, "pt", 1);
    event_spec_default_term(spec, "branch", 1);
    if (mtc_periods) {
        event_spec_default_term(spec, "mtc", 1);
        event_spec_default_term(spec, "mtc_period", choose_period(mtc_periods));
    }
    /* Without MTC packets, only a PSB brings the time, so those stay as frequent as can be. */
    if (mtc_periods && psb_periods)
        event_spec_default_term(spec, "psb_period", choose_period(psb_periods));
    /* Without `pt`, the kernel always traces branches, and refuses to be asked for them. */
    if (event_spec_term(spec, "branch"))
        spec->event.attr.config |= pmu_term_mask(pmu, "pt");
}

static bool check_term(const EventSpec *spec, const struct OptionalTerm *term, GError **error)
{
    const u64 value = event_spec_term(spec, term->name);
    if (value && !capability(spec->pmu, term->capability))
        return fail(error, ERROR_UNSUPPORTED, "this processor lacks the term '%s' (leave it out)",
                    term->name);
    if (!term->values)
        return true;
    const bool may_be_zero = !str_equal(term->name, "mtc_period") || !event_spec_term(spec, "mtc");
    const u64 valid = capability(spec->pmu, term->values) | may_be_zero;
    if (value <= LARGEST_VALUE && valid & BIT(value))
        return true;
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned each = 0; each <= LARGEST_VALUE; each++)
        if (valid & BIT(each))
            g_string_append_printf(list, "%s%u", list->len ? ", " : "", each);
    return fail(error, ERROR_INVALID, "this processor cannot have %s=%" PRIu64 " (it can have %s)",
                term->name, value, list->str);
}

/* Decoding starts at a PSB packet, so a snapshot without one is of no use. */
static void warn_of_small_snapshots(const EventSpec *spec, const AuxOptions *trace)
{
    const u64 size = trace->snapshot_size ?: trace->area_size,
              period = SHORTEST_PSB_PERIOD << event_spec_term(spec, "psb_period");
    if (trace->takes_snapshots && size && size <= period && trace->warn)
        trace->warn("warning: decoding can start only every %" PRIu64 " KiB, so a snapshot this "
                    "small may yield nothing (enlarge it, or lower psb_period)",
                    period >> 10);
}

static bool configure(EventSpec *spec, const SamplingOptions *options, GError **error)
{
    set_defaults(spec);
    for (const struct OptionalTerm *term = optional_terms; term->name; term++)
        if (!check_term(spec, term, error))
            return false;
    if (event_spec_term(spec, "fup_on_ptw") && !event_spec_term(spec, "ptw"))
        return fail(error, ERROR_INVALID, "the term 'fup_on_ptw' needs 'ptw'");
    if (!event_spec_term(spec, "tsc") && !options->per_thread && options->trace.warn)
        options->trace.warn("warning: with tsc=0, a CPU's trace cannot be divided among its "
                            "threads (add --per-thread)");
    warn_of_small_snapshots(spec, &options->trace);
    return true;
}

static void pack_info(const TraceSetup *setup, GByteArray *out)
{
    const Pmu *pmu = setup->spec->pmu;
    const char *filter = setup->spec->filter ?: "";
    /* "NUMERATOR:DENOMINATOR", of the TSC's rate to the crystal's. */
    g_autofree char *ratio = pmu_file(pmu, "tsc_art_ratio");
    const char *denominator = ratio ? strchr(ratio, ':') : NULL;
    const u64 words[PT_INFO_WORDS] = {
        [PT_INFO_PMU_TYPE] = pmu->type,
        [PT_INFO_TIME_SHIFT] = setup->clock->time_shift,
        [PT_INFO_TIME_MULT] = setup->clock->time_mult,
        [PT_INFO_TIME_ZERO] = setup->clock->time_zero,
        [PT_INFO_HAS_TIME_ZERO] = setup->clock->cap_user_time_zero,
        [PT_INFO_TSC_BIT] = pmu_term_mask(pmu, "tsc"),
        [PT_INFO_NORETCOMP_BIT] = pmu_term_mask(pmu, "noretcomp"),
        [PT_INFO_SWITCHES] = !setup->is_per_cpu || !event_spec_term(setup->spec, "tsc")
                                 ? PT_SWITCHES_NONE
                             : setup->is_system_wide ? PT_SWITCHES_OF_CPUS
                                                     : PT_SWITCHES_OF_THREADS,
        [PT_INFO_SNAPSHOT] = setup->takes_snapshots,
        [PT_INFO_PER_CPU] = setup->is_per_cpu,
        [PT_INFO_MTC_BIT] = pmu_term_mask(pmu, "mtc"),
        [PT_INFO_MTC_PERIOD_BITS] = pmu_term_mask(pmu, "mtc_period"),
        [PT_INFO_TSC_CTC_NUMERATOR] = denominator ? g_ascii_strtoull(ratio, NULL, 10) : 0,
        [PT_INFO_TSC_CTC_DENOMINATOR] =
            denominator ? g_ascii_strtoull(denominator + 1, NULL, 10) : 0,
        [PT_INFO_CYC_BIT] = pmu_term_mask(pmu, "cyc"),
        [PT_INFO_MAX_NONTURBO_RATIO] = (u64)pmu_number(pmu, "max_nonturbo_ratio", 0),
        [PT_INFO_FILTER_LENGTH] = strlen(filter),
    };
    pack_bytes(out, words, sizeof words);
    if (*filter) {
        pack_bytes(out, filter, strlen(filter));
        pack_zeros(out, sizeof(u64) - strlen(filter) % sizeof(u64));
    }
    pack_u64(out, capability(pmu, "event_trace"));
}

const TraceKind intel_pt_trace = {
    .type = AUXTRACE_INTEL_PT,
    .usual_area_size = 16 << 20,
    .is_of_instructions = true,
    .has_wrapping_head = true,
    .needs_text_pokes = true,
    .configure = configure,
    .pack_info = pack_info,
};
