#include "record/attrs/sampling.h"

#include "events/groups.h"
#include "events/names.h"
#include "kernel/perf_event_open.h"
#include "record/attrs/counter_reload.h"
#include "record/attrs/event_stacks.h"
#include "record/auxtrace/trace_events.h"
#include "record/filter/sample_condition.h"
#include "system/host.h"

enum {
    LEAST_OVERWRITING_FREQUENCY = 100,
    MOST_OVERWRITING_FREQUENCY = 1000,
};

static bool has_cycles(const EventSources *sources)
{
    Attr cycles = {
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .period = 1 << 20};
    return sources->core_count && event_exists(&cycles);
}

const char *sampling_default_event(const EventSources *sources, const SamplingOptions *options)
{
    /* Off-CPU time can be added only to an event that also counts time. */
    if (options->off_cpu || !has_cycles(sources))
        return "cpu-clock";
    /* A precise address is from before the interrupt, but the kernel reads the stack at the
     * interrupt, so the two would not match. Even with LBR, the kernel's part is read then. */
    return options->stacks.method ? "cycles" : "cycles:P";
}

void sampling_substitute_clock(EventList *events, MessageFunction *warn)
{
    FOR_EACH_POINTER(EventSpec, spec, events->specs) {
        Attr *attr = &spec->event.attr;
        if (attr->type != PERF_TYPE_HARDWARE || attr->config != PERF_COUNT_HW_CPU_CYCLES ||
            has_cycles(&events->sources))
            continue;
        attr->type = PERF_TYPE_SOFTWARE;
        attr->config = PERF_COUNT_SW_CPU_CLOCK;
        attr->flags &= ~ATTR_PRECISE;
        g_autofree char *name = event_name_from_attr(&(Attr){
            .type = attr->type, .flags = attr->flags & ATTR_EXCLUDE_LEVELS ?: ATTR_EXCLUDE_GUEST});
        warn("warning: this machine cannot sample %s, so perch samples %s", spec->event.name, name);
        if (!spec->names_itself)
            event_set_name(&spec->event, name, strlen(name));
        spec->pmu = NULL;
    }
}

u64 sampling_frequency_limit(void)
{
    return (u64)host_kernel_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY);
}

/* 0 if the event is to be sampled at a frequency. */
static u64 period_for(const EventSpec *spec, const SamplingOptions *options)
{
    const Attr *attr = &spec->event.attr;
    if (spec->sampling.period || spec->sampling.frequency)
        return spec->sampling.period;
    if (options->period || options->frequency)
        return options->period;
    if (spec->tracepoint || attr->type == PERF_TYPE_BREAKPOINT || attr_is_dummy(attr))
        return 1;
    return spec->sampling.usual_period;
}

/* A flight recorder's ring buffers hold whole stack copies, so it samples less often. */
static u64 default_frequency(const SamplingOptions *options)
{
    const bool unwinds = (options->stacks.method == STACKS_ANY && host_arch(NULL)) ||
                         options->stacks.method == STACKS_LIVE;
    if (!unwinds || !options->overwrites)
        return DEFAULT_FREQUENCY;
    const u64 copies = options->likely_ring_size / LEAST_LIVE_COPY;
    return CLAMP(copies, LEAST_OVERWRITING_FREQUENCY, MOST_OVERWRITING_FREQUENCY);
}

u64 sampling_wanted_frequency(const EventSpec *spec, const SamplingOptions *options)
{
    if (period_for(spec, options))
        return 0;
    return spec->sampling.frequency ?: options->frequency ?: default_frequency(options);
}

static void set_rate(EventSpec *spec, const SamplingOptions *options)
{
    Attr *attr = &spec->event.attr;
    const u64 period = period_for(spec, options);
    attr->period =
        period ?: MIN(sampling_wanted_frequency(spec, options), sampling_frequency_limit());
    attr->flags |= period ? 0 : ATTR_FREQ;
    /* With PERF_SAMPLE_PERIOD, the kernel samples every hit of a software event, whatever the
     * period. */
    attr->sample_type |= choice_or(options->has_period, period <= 1) ? PERF_SAMPLE_PERIOD : 0;
}

static bool set_fields(EventSpec *spec, const SamplingOptions *options, GError **error)
{
    Attr *attr = &spec->event.attr;
    const char *filter = spec->sampling.branch_filter;
    attr->branch_sample_type = filter ? 0 : options->branches;
    if (filter && !str_equal(filter, "no") &&
        !branch_filter_parse(filter, &attr->branch_sample_type, error))
        return false;
    attr->sample_regs_user = options->user_registers;
    attr->sample_regs_intr = options->interrupt_registers;
    attr->sample_type |=
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | options->fields |
        (options->cgroups ? PERF_SAMPLE_CGROUP : 0) |
        (choice_or(spec->sampling.time, choice_or(options->time, true)) ? PERF_SAMPLE_TIME : 0) |
        (spec->tracepoint ? PERF_SAMPLE_RAW | PERF_SAMPLE_CPU : 0) |
        (attr->branch_sample_type ? PERF_SAMPLE_BRANCH_STACK : 0) |
        (attr->sample_regs_user ? PERF_SAMPLE_REGS_USER : 0) |
        (attr->sample_regs_intr ? PERF_SAMPLE_REGS_INTR : 0);
    return event_stacks_configure(spec, options, error);
}

/* A switch or a wake-up has its stack, and none of the optional fields of other samples. */
static SamplingOptions wait_event_options(const EventSpec *spec, const SamplingOptions *options)
{
    SamplingOptions own = {.stacks = options->stacks,
                           .fields = options->fields & PERF_SAMPLE_CPU,
                           .likely_ring_size = options->likely_ring_size};
    own.cgroups = options->cgroups && spec->wait == WAIT_ASLEEP;
    /* The system call's arguments are in the registers, which a copy of the stack comes with. */
    if (spec->event.attr.type == PERF_TYPE_TRACEPOINT)
        own.fields |= PERF_SAMPLE_RAW;
    else if (!attr_is_dummy(&spec->event.attr) && host_arch(NULL))
        own.user_registers = host_arch(NULL)->unwind_mask;
    if (attr_is_dummy(&spec->event.attr))
        own.stacks.method = STACKS_NONE;
    else if (own.stacks.method == STACKS_DWARF)
        own.stacks.method = STACKS_LIVE;
    else if (own.stacks.method == STACKS_LBR)
        own.stacks.method = STACKS_ANY;
    return own;
}

static bool set_sampling(EventSpec *spec, bool reads_group, const SamplingOptions *options,
                         GError **error)
{
    Attr *attr = &spec->event.attr;
    if (spec->reads_values) {
        attr->sample_type |= PERF_SAMPLE_READ;
        attr->read_format |=
            (reads_group ? PERF_FORMAT_GROUP : 0) |
            (options->running_time ? PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING
                                   : 0);
    }
    const SamplingOptions own = spec->wait ? wait_event_options(spec, options) : *options;
    set_rate(spec, &own);
    if (set_fields(spec, &own, error))
        return true;
    g_prefix_error(error, "%s: ", spec->event.name);
    return false;
}

static void set_counting(EventSpec *spec, const EventSpec *sampler)
{
    Attr *attr = &spec->event.attr;
    const Attr *sampled = &sampler->event.attr;
    /* Readers convert a member's count into a sample with the sampling event's layout. */
    attr->sample_type =
        sampled->sample_type & ~(u64)(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |
                                      PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_STACK_USER);
    attr->sample_max_stack = sampled->sample_max_stack;
    attr->read_format = sampled->read_format;
    /* x86 refuses precision to an event that does not sample. */
    attr->flags &= ~ATTR_PRECISE;
}

/* With :S on a group, one member samples, and each sample has every member's count. */
static bool set_group(GPtrArray *specs, u32 first, const SamplingOptions *options, GError **error)
{
    const u32 end = event_group_end(specs, first);
    EventSpec *leader = specs->pdata[first], *sampler = event_group_sampler(specs, first);
    const EventSpec *second = end > first + 1 ? specs->pdata[first + 1] : NULL;
    if (second && sampler && (leader->reads_values || sampler->reads_values)) {
        leader->reads_values = sampler->reads_values = true;
        if (!set_sampling(sampler, true, options, error))
            return false;
        for (u32 i = first; i < end; i++)
            if (specs->pdata[i] != sampler)
                set_counting(specs->pdata[i], sampler);
        return true;
    }
    if (second && second->needs_slots)
        return fail(error, ERROR_UNSUPPORTED,
                    "%s can be counted, but not sampled (use perch stat, or let another event's "
                    "samples read it: -e '{cycles,%s}:S')",
                    second->event.name, second->typed);
    for (u32 i = first; i < end; i++)
        if (!set_sampling(specs->pdata[i], false, options, error))
            return false;
    return true;
}

/* Whether the event also asks for the records that are as frequent as samples, and so share their
 * ring buffer. The first event is opened once for each kind of core. Per CPU, each of those must
 * ask; per thread, only one may. */
static bool carries_records(const GPtrArray *specs, const EventSpec *spec,
                            const SamplingOptions *options)
{
    const EventSpec *first = specs->pdata[0];
    return options->per_thread ? spec == first : spec->origin == first->origin;
}

static bool check_off_cpu(const GPtrArray *specs, GError **error)
{
    FOR_EACH_POINTER(Event, event, specs) {
        const bool overwrites = event->attr.flags & ATTR_WRITE_BACKWARD;
        if (overwrites || !(event->attr.sample_type & PERF_SAMPLE_TIME))
            return fail(error, ERROR_INVALID, "--off-cpu and %s cannot be used together",
                        overwrites ? "overwritten buffers" : "samples without times");
    }
    return true;
}

/* The kernel writes a deferred chain once for each event that asks for it. */
static void ask_for_deferred_chains(GPtrArray *specs, const SamplingOptions *options)
{
    u64 flags = 0;
    FOR_EACH_POINTER(Event, event, specs)
        flags |= event->attr.flags;
    FOR_EACH_POINTER(EventSpec, spec, specs)
        if (flags & ATTR_DEFER_CALLCHAIN && carries_records(specs, spec, options))
            spec->event.attr.flags |= ATTR_DEFER_OUTPUT;
}

/* For --stat and --no-samples. */
static bool set_counts(EventSpec *spec, const SamplingOptions *options, GError **error)
{
    Attr *attr = &spec->event.attr;
    if (spec->wait || (!options->counts_threads && !options->takes_no_samples))
        return true;
    const char *conflict = attr->sample_type & PERF_SAMPLE_READ ? "the modifier S"
                           : attr->flags & ATTR_WRITE_BACKWARD  ? "overwritten buffers"
                           : pmu_trace_type(spec->pmu)          ? "a hardware trace"
                                                                : NULL;
    if (conflict)
        return fail(error, ERROR_INVALID, "%s cannot be used with %s",
                    options->counts_threads ? "--stat" : "--no-samples", conflict);
    if (options->counts_threads) {
        attr->flags |= ATTR_INHERIT_STAT;
        attr->read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    }
    if (options->takes_no_samples) {
        attr->period = 0;
        attr->flags &= ~(ATTR_FREQ | ATTR_PRECISE);
    }
    return true;
}

static bool check_filter(const EventSpec *spec, GError **error)
{
    g_autoptr(GArray) conditions =
        spec->sampling.filter ? sample_conditions_parse(spec, error) : NULL;
    return conditions || !spec->sampling.filter;
}

static bool complete(GPtrArray *specs, const SamplingOptions *options, GError **error)
{
    ask_for_deferred_chains(specs, options);
    FOR_EACH_POINTER(EventSpec, spec, specs)
        if (!counter_reload_apply(specs, spec, error) || !set_counts(spec, options, error) ||
            !check_filter(spec, error))
            return false;
    return (!options->off_cpu || check_off_cpu(specs, error)) &&
           trace_events_configure(specs, options, error);
}

bool sampling_configure(GPtrArray *specs, const SamplingOptions *options, GError **error)
{
    if (options->frequency && options->period)
        return fail(error, ERROR_INVALID, "-F and -c cannot be used together");
    if (options->only_user_stacks && options->only_kernel_stacks)
        return fail(error, ERROR_INVALID,
                    "--user-callchains and --kernel-callchains cannot be used together");
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        Attr *attr = &spec->event.attr;
        if (spec->tool)
            return fail(error, ERROR_UNSUPPORTED, "%s cannot be sampled (use it with perch stat)",
                        spec->event.name);
        attr->sample_type = specs->len > 1 ? PERF_SAMPLE_IDENTIFIER : 0;
        attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
        attr->clockid = options->clock;
        attr->wakeup = options->no_buffering;
        attr->flags |=
            ATTR_SAMPLE_ID_ALL | ATTR_USE_CLOCKID |
            (choice_or(spec->sampling.overwrite, options->overwrites) ? ATTR_WRITE_BACKWARD : 0) |
            (options->switches && carries_records(specs, spec, options) ? ATTR_CONTEXT_SWITCH : 0);
    }
    for (u32 leader = 0; leader < specs->len; leader = event_group_end(specs, leader))
        if (!set_group(specs, leader, options, error))
            return false;
    return complete(specs, options, error);
}
