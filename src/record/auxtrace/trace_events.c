#include "record/auxtrace/trace_events.h"

#include "kernel/perf_event_open.h"
#include "record/auxtrace/address_filter.h"
#include "record/auxtrace/trace_kind.h"
#include "system/host.h"

enum { DEFAULT_SAMPLE_PERIOD = 4096 };

/* perf adds events of its own as it decodes, so records need an identifier. */
#define TRACE_FIELDS (PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define BASIC_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | TRACE_FIELDS)

const EventSpec *trace_event_in(const GPtrArray *specs)
{
    FOR_EACH_POINTER(EventSpec, spec, specs)
        if (spec->event.is_traced)
            return spec;
    return NULL;
}

/* Packets are stamped by a counter that converts only to the kernel's default clock. */
static const char *conflict_of_any(const EventSpec *spec, const SamplingOptions *options)
{
    const Attr *attr = &spec->event.attr;
    return attr->sample_type & PERF_SAMPLE_READ ? "the modifier S"
           : attr->flags & ATTR_WRITE_BACKWARD  ? "--overwrite"
           : options->off_cpu                   ? "--off-cpu"
           : options->names_clock               ? "--clockid"
                                                : NULL;
}

static const char *conflict_of_samples(const EventSpec *spec, const SamplingOptions *options)
{
    return options->frequency || spec->sampling.frequency ? "a frequency (use -c)"
           : attr_has_stacks(&spec->event.attr)           ? "stacks"
           : options->trace.takes_snapshots               ? "--snapshot"
                                                          : NULL;
}

/* The options for samples are for the other events, if there are any. */
static const char *conflict_of_instructions(const EventSpec *spec, const SamplingOptions *options,
                                            bool is_alone)
{
    const Attr *attr = &spec->event.attr;
    const SamplingTerms *own = &spec->sampling;
    if (own->period || own->frequency || (is_alone && (options->period || options->frequency)))
        return "a period or a frequency, as it has every instruction (give --itrace to its reader)";
    if ((is_alone || own->call_graph || own->max_stack) && attr_has_stacks(attr))
        return "stacks, which come from decoding it (give --itrace=g to its reader)";
    if ((is_alone || own->branch_filter) && attr->branch_sample_type)
        return "branch stacks, which come from decoding it (give --itrace=l to its reader)";
    if (is_alone && (attr->sample_type & ~(u64)(BASIC_FIELDS | PERF_SAMPLE_PERIOD)))
        return "options that add to samples, as it takes none";
    if (!options->per_thread && !(attr->sample_type & PERF_SAMPLE_TIME))
        return "--no-timestamp, unless with --per-thread";
    return NULL;
}

static void set_attr(Attr *attr, const TraceKind *kind)
{
    if (kind->is_of_instructions) {
        attr->period = 1;
        attr->sample_type &= BASIC_FIELDS;
        attr->branch_sample_type = attr->sample_regs_user = attr->sample_regs_intr = 0;
        attr->sample_stack_user = attr->sample_max_stack = 0;
        attr->flags &= ~(ATTR_EXCLUDE_CALLCHAIN_KERNEL | ATTR_EXCLUDE_CALLCHAIN_USER);
    } else {
        attr->period = attr->flags & ATTR_FREQ ? DEFAULT_SAMPLE_PERIOD : attr->period;
        attr->flags |= ATTR_CONTEXT_SWITCH;
    }
    attr->flags &= ~ATTR_FREQ;
}

static bool configure_trace(EventSpec *spec, const SamplingOptions *options, bool is_alone,
                            GError **error)
{
    const TraceKind *kind = trace_kind_of(spec);
    const char *conflict = conflict_of_any(spec, options)
                               ?: kind->is_of_instructions
                                  ? conflict_of_instructions(spec, options, is_alone)
                                  : conflict_of_samples(spec, options);
    if (conflict)
        return fail(error, ERROR_INVALID, "%s cannot be recorded with %s", spec->event.name,
                    conflict);
    spec->event.is_traced = true;
    set_attr(&spec->event.attr, kind);
    if ((!kind->configure || kind->configure(spec, options, error)) &&
        (!spec->filter || address_filters_resolve(spec, options->is_system_wide, error)))
        return true;
    g_prefix_error(error, "%s: ", spec->event.name);
    return false;
}

static EventSpec *add_dummy(GPtrArray *specs, const EventSpec *traced, u64 flags)
{
    EventSpec *dummy = event_spec_new(
        &(Attr){.type = PERF_TYPE_SOFTWARE,
                .config = PERF_COUNT_SW_DUMMY,
                .period = 1,
                .sample_type = traced->event.attr.sample_type,
                .read_format = traced->event.attr.read_format,
                .flags = flags | ATTR_SAMPLE_ID_ALL | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV});
    FOR_EACH_POINTER(EventSpec, spec, specs)
        dummy->origin = MAX(dummy->origin, spec->origin + 1);
    dummy->event.name = g_strdup(dummy->typed = "dummy:u");
    dummy->event.index = dummy->event.leader = specs->len;
    dummy->sampling.inherit = traced->sampling.inherit;
    dummy->is_always_on = true;
    g_ptr_array_add(specs, dummy);
    return dummy;
}

/* The tracing event cannot report switches itself: it is off during a snapshot and while its buffer
 * is full, and a decoder must know which thread runs when it resumes. */
static void add_switches(GPtrArray *specs, const EventSpec *traced)
{
    FOR_EACH_POINTER(Event, event, specs)
        event->attr.flags &= ~ATTR_CONTEXT_SWITCH;
    add_dummy(specs, traced, ATTR_CONTEXT_SWITCH);
}

/* Any process may make the kernel patch its code, and only events on that process or its CPU hear
 * of it. These records came with Linux 5.9. */
static void add_text_pokes(GPtrArray *specs, const EventSpec *traced)
{
    Attr probe = DUMMY_ATTR;
    probe.flags |= ATTR_TEXT_POKE;
    if ((host_is_privileged() || host_paranoia() <= 0) && !event_probe(probe))
        add_dummy(specs, traced, ATTR_TEXT_POKE | ATTR_KSYMBOL)->tracks_kernel = true;
}

/* An event that pauses or resumes a trace must be in the group that the trace leads. It joins that
 * group if it comes right after it. */
static bool set_aux_action(GPtrArray *specs, EventSpec *spec, const EventSpec *traced,
                           GError **error)
{
    enum { START_PAUSED = 1, PAUSE = 2, RESUME = 4 };
    const char *action = spec->sampling.aux_action;
    Event *event = &spec->event;
    if (spec == traced)
        event->attr.aux_action = str_equal(action, "start-paused") ? START_PAUSED : 0;
    else
        event->attr.aux_action = str_equal(action, "pause")    ? PAUSE
                                 : str_equal(action, "resume") ? RESUME
                                                               : 0;
    if (!event->attr.aux_action)
        return fail(error, ERROR_INVALID,
                    "%s: aux-action is start-paused on a hardware trace, and pause or resume on "
                    "another event",
                    event->name);
    if (spec == traced)
        return true;
    Event *leader = traced ? specs->pdata[traced->event.index] : NULL;
    if (leader && event_group_end(specs, leader->index) == event->index && !event->group_name) {
        event->leader = leader->index;
        leader->group_name = leader->group_name ?: g_strdup("");
    }
    return (leader && event->leader == leader->index) ||
           fail(error, ERROR_INVALID,
                "%s must come right after the hardware trace that it is to %s, such as intel_pt//",
                event->name, action);
}

static bool check_has_no_trace_options(const AuxOptions *options, GError **error)
{
    return !(options->takes_snapshots || options->area_size) ||
           fail(error, ERROR_INVALID, "%s needs a hardware trace, such as -e intel_pt//%s",
                options->takes_snapshots ? "--snapshot" : "the second size of -m",
                options->takes_snapshots ? " (for samples, use --overwrite --switch-output)" : "");
}

bool trace_events_configure(GPtrArray *specs, const SamplingOptions *options, GError **error)
{
    const EventSpec *traced = NULL;
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        const TraceKind *kind = trace_kind_of(spec);
        if (!kind)
            continue;
        if (traced && (kind != trace_kind_of(traced) || kind->is_of_instructions))
            return fail(error, ERROR_INVALID,
                        "%s and %s cannot be recorded together, as a recording holds one trace",
                        traced->event.name, spec->event.name);
        if (!configure_trace(spec, options, specs->len == 1, error))
            return false;
        traced = spec;
    }
    FOR_EACH_POINTER(EventSpec, spec, specs)
        if (spec->sampling.aux_action && !set_aux_action(specs, spec, traced, error))
            return false;
    if (!traced)
        return check_has_no_trace_options(&options->trace, error);
    FOR_EACH_POINTER(Event, event, specs) {
        event->attr.flags &= ~ATTR_USE_CLOCKID;
        event->attr.clockid = 0;
        event->attr.sample_type |= TRACE_FIELDS;
    }
    const TraceKind *kind = trace_kind_of(traced);
    if (kind->is_of_instructions && !options->per_thread)
        add_switches(specs, traced);
    if (kind->needs_text_pokes && !(traced->event.attr.flags & ATTR_EXCLUDE_KERNEL))
        add_text_pokes(specs, traced);
    return true;
}
