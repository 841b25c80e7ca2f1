/* An event as it was asked for: the Event that a recording stores, and the rest that opening it
 * needs. */
#pragma once

#include "events/pmu.h"
#include "perfdata/event.h"

/* Events that `stat` measures by itself. */
typedef enum {
    TOOL_NONE,
    TOOL_DURATION,
    TOOL_USER_TIME,
    TOOL_SYSTEM_TIME,
    TOOL_CONSTANT,
    TOOL_SENSOR
} ToolEvent;

/* The sampling settings in an event's own terms. Zero leaves one to the command's options. */
typedef struct {
    u64 period, frequency, stack_size, max_stack;
    u64 stack_data;   /* how many bytes of the user's stack to copy, in place of a call chain */
    u64 usual_period; /* the vendor's suggested period, used if nothing else sets one */
    u64 most_samples;
    double ratio_to_previous; /* of its period to that of the member before it */
    const char *call_graph, *branch_filter, *aux_action;
    const char *filter; /* on its samples, which the recorder applies */
    Choice time, inherit, overwrite;
} SamplingTerms;

/* Its strings are interned. */
typedef struct {
    Event event; /* first, so that a list of specs is also a list of events */
    /* One typed name may give an event on each of several PMUs. They share these two. */
    u32 origin;
    const char *typed;

    const Pmu *pmu; /* NULL for the kernel's own kinds of event */
    GArray *cpus;   /* the only ones that it can be opened on; NULL: any */
    const char *tracepoint, *cgroup;
    const char *filter; /* for the kernel */
    const char *unit;
    double scale;
    bool is_gauge;
    Choice sums_core; /* `stat -A` adds up the hardware threads of each core */
    ToolEvent tool;
    const char *tool_source; /* a constant's name, or a sensor's file in sysfs */
    WaitKind wait;           /* set for an off-CPU event, whose samples become durations */
    SamplingTerms sampling;
    /* For the dummy events that serve a hardware trace. */
    bool is_always_on;  /* as the tracking event is */
    bool tracks_kernel; /* it has side-band records from every CPU, whatever the target */
    /* What the user set explicitly, which perch must not change. */
    bool names_levels, names_guests, names_cpus, names_itself;
    u64 named_config; /* of a hardware trace: the bits of the config that its terms gave */
    bool wants_most_precision, reads_values, is_weak, needs_slots;
    bool is_unsupported, was_denied_kernel; /* found when it is opened */
} EventSpec;

EventSpec *event_spec_new(const Attr *attr);
EventSpec *event_spec_copy(const EventSpec *spec);
void event_spec_free(EventSpec *spec);

/* The clocks count nanoseconds, and are shown in milliseconds. */
void event_spec_give_usual_unit(EventSpec *spec);
/* Restricts the event to these CPUs. NULL leaves it unchanged. */
void event_spec_restrict_cpus(EventSpec *spec, const GArray *cpus);
/* The value of a term whose bits are adjacent, in `config`; 0 if the PMU lacks it. */
u64 event_spec_term(const EventSpec *spec, const char *term);
/* Sets such a term, if the PMU has it and the user did not give it. */
void event_spec_default_term(EventSpec *spec, const char *term, u64 value);
/* ANDs a filter with the event's earlier one, or adds it to a trace's address filters. */
void event_spec_add_filter(EventSpec *spec, const char *filter);
/* Appends modifiers to the event's names. */
void event_spec_append_modifiers(EventSpec *spec, const char *modifiers);

static inline bool event_spec_is_in_core(const EventSpec *spec)
{
    return spec->pmu && spec->pmu->is_core;
}

/* Whether a PMU other than the cores' has it. The kernel's own kinds of event are in neither. */
static inline bool event_spec_is_outside_cores(const EventSpec *spec)
{
    return spec->pmu && !spec->pmu->is_core;
}

/* Whether it counts for the whole machine, whatever the target. */
static inline bool event_spec_is_uncore(const EventSpec *spec)
{
    return event_spec_is_outside_cores(spec) && spec->pmu->cpus && !pmu_trace_type(spec->pmu);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventSpec, event_spec_free)
