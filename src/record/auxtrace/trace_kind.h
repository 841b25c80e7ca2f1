/* What differs between the kinds of hardware trace that perch records. */
#pragma once

#include "base/error.h"
#include "events/spec.h"
#include "perfdata/auxtrace_abi.h"
#include "record/attrs/sampling_options.h"

/* What AUXTRACE_INFO is made from. */
typedef struct {
    const EventSpec *spec;
    const GArray *cpus;                       /* on which it may trace */
    const struct perf_event_mmap_page *clock; /* a consistent copy */
    bool is_per_cpu, is_system_wide, takes_snapshots;
} TraceSetup;

typedef struct {
    AuxtraceType type;
    size_t usual_area_size;
    /* It follows the flow of instructions, where others hold samples. */
    bool is_of_instructions;
    /* In an overwritten AUX area, the head is an offset, and not a count of all bytes. */
    bool has_wrapping_head;
    /* The kernel reports changes to its own code for this decoder. */
    bool needs_text_pokes;
    /* Completes the attr's config, and checks it against the hardware. May be NULL. */
    bool (*configure)(EventSpec *spec, const SamplingOptions *options, GError **error);
    /* Appends the words of AUXTRACE_INFO. */
    void (*pack_info)(const TraceSetup *setup, GByteArray *out);
    /* For readers that decode each AUXTRACE record by itself: takes at most `most` bytes that end
     * with a sample, and counts the samples. NULL if the data must stay in one piece. */
    Bytes (*take_samples)(Cursor *rest, size_t most, u64 *count);
} TraceKind;

extern const TraceKind intel_pt_trace, cs_etm_trace, arm_spe_trace;

/* NULL for an event that writes no trace. */
static inline const TraceKind *trace_kind_of(const EventSpec *spec)
{
    static const TraceKind *const kinds[] = {[AUXTRACE_INTEL_PT] = &intel_pt_trace,
                                             [AUXTRACE_CS_ETM] = &cs_etm_trace,
                                             [AUXTRACE_ARM_SPE] = &arm_spe_trace};
    return kinds[pmu_trace_type(spec->pmu)];
}
