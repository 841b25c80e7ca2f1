#include "hwtrace/synthesized_events.h"

#define KEPT_FLAGS                                                                       \
    (ATTR_EXCLUDE_LEVELS | ATTR_EXCLUDE_HOST | ATTR_EXCLUDE_GUEST | ATTR_SAMPLE_ID_ALL | \
     ATTR_USE_CLOCKID)

/* Far from the kernel's ids. */
#define FIRST_ID UINT64_C(1000000000)

static const Event *add_event(Header *header, const Attr *attr, const char *name)
{
    u64 id = FIRST_ID;
    while (header_event_by_id(header, id))
        id++;
    if (!header_add_event(header, attr, cursor_over(bytes_of(&id, sizeof id), false)))
        return NULL;
    Event *event = header_event_by_id(header, id);
    event->is_synthesized = true;
    if (name)
        event_set_name(event, name, strlen(name));
    return event;
}

static void set_period(SynthesizedEvents *events, const TraceTraits *traits)
{
    const ItraceOptions *options = &events->options;
    events->is_by_time = options->unit != PERIOD_IN_INSTRUCTIONS && traits->has_fine_clock;
    /* Without a fine clock, an instruction is taken to last a tick, or else a nanosecond. */
    const double ns_per_tick =
        traits->rate.multiplier ? (double)traits->rate.multiplier / (double)BIT(traits->rate.shift)
                                : 1;
    const double scale = events->is_by_time ? options->unit == PERIOD_IN_TICKS ? ns_per_tick : 1
                         : options->unit == PERIOD_IN_NS ? 1 / ns_per_tick
                                                         : 1;
    events->period = (u64)CLAMP((double)options->period * scale + 0.5, 1, (double)BIT(60));
}

static void add_instructions(SynthesizedEvents *events, Header *header, Attr attr,
                             const TraceTraits *traits)
{
    const ItraceOptions *options = &events->options;
    attr.config = PERF_COUNT_HW_INSTRUCTIONS;
    attr.period = options->period;
    attr.sample_type |= (options->stack_depth ? PERF_SAMPLE_CALLCHAIN : 0) |
                        (options->branch_count ? PERF_SAMPLE_BRANCH_STACK : 0);
    attr.sample_max_stack = (u16)options->stack_depth;
    attr.branch_sample_type = options->branch_count ? PERF_SAMPLE_BRANCH_ANY : 0;
    if (options->instructions)
        events->instructions = add_event(header, &attr, NULL);
    attr.period = 1;
    if (options->transactions && traits->has_transactions)
        events->transactions = add_event(header, &attr, "transactions");
}

static void add_others(SynthesizedEvents *events, Header *header, Attr attr, u32 possible)
{
    static const char *const names[SYNTH_KINDS] = {"ptwrite", "mwait", "pwre", "exstop",
                                                   "pwrx",    "cbr",   "psb"};
    attr.type = TYPE_SYNTHESIZED;
    attr.config1 = 0;
    for (attr.config = 0; attr.config < SYNTH_KINDS; attr.config++)
        if (possible & BIT(attr.config) &&
            (attr.config == SYNTH_PTWRITE ? events->options.ptwrites : events->options.power))
            events->others[attr.config] = add_event(header, &attr, names[attr.config]);
}

bool synthesized_events_add(SynthesizedEvents *events, Header *header, const ItraceOptions *options,
                            const TraceTraits *traits, GError **error)
{
    const guint recorded = header->events->len;
    const Event *traced = NULL;
    FOR_EACH_POINTER(Event, event, header->events)
        if (event->attr.type == traits->pmu_type) {
            event->is_traced = true;
            traced = traced ?: event;
        }
    if (!traced)
        return fail(error, ERROR_DAMAGED, "none of the recording's events is the trace's");
    *events = (SynthesizedEvents){.options = *options,
                                  .has_times = header_is_timed(header),
                                  .branch_mask =
                                      (options->branches ? IP_BRANCH : 0) |
                                      (options->calls ? IP_CALL | IP_ASYNC | IP_TRACE_END : 0) |
                                      (options->returns ? IP_RETURN | IP_TRACE_BEGIN : 0)};
    set_period(events, traits);
    const Attr attr = {.type = PERF_TYPE_HARDWARE,
                       .size = traced->attr.size,
                       .config1 = FLOW_DETAIL_MARK,
                       .period = 1,
                       .sample_type = (traced->attr.sample_type & TRAILER_FIELDS) |
                                      PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                      PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW,
                       .read_format = traced->attr.read_format,
                       .flags = traced->attr.flags & KEPT_FLAGS,
                       .clockid = traced->attr.clockid};
    add_instructions(events, header, attr, traits);
    if (events->branch_mask) {
        Attr branches = attr;
        branches.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
        branches.sample_type |= PERF_SAMPLE_ADDR;
        events->branches = add_event(header, &branches, NULL);
    }
    add_others(events, header, attr, traits->events);
    return header->events->len > recorded || options->errors ||
           fail(error, ERROR_UNSUPPORTED, "it has no packets of the kinds that --itrace names");
}

void synthesized_events_fit_period(SynthesizedEvents *events, u64 trace_size)
{
    /* A byte holds about ten instructions. A prime period seldom keeps step with a loop. */
    enum { BYTES_PER_INSTRUCTION_OF_PERIOD = 16 << 10 };
    const u64 period = trace_size / BYTES_PER_INSTRUCTION_OF_PERIOD;
    if (!events->options.fits_period)
        return;
    events->is_by_time = false;
    events->period = period ? g_spaced_primes_closest((guint)MIN(period, G_MAXUINT)) : 1;
}
