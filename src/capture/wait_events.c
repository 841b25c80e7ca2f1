#include "capture/wait_events.h"

#include "base/file.h"
#include "format/abi.h"
#include "kernel/syscall.h"

static EventSpec *add_wait_event(EventList *events, WaitKind kind, const char *name, Attr attr)
{
    EventSpec *spec = event_spec_new(&attr);
    spec->event.index = spec->event.leader = events->specs->len;
    spec->origin = events->origin_count++;
    spec->typed = name;
    spec->wait = kind;
    spec->names_levels = true;
    spec->sampling.period = 1;
    event_set_name(&spec->event, name, strlen(name));
    g_ptr_array_add(events->specs, spec);
    return spec;
}

/* One samples each switch, for its stack. The other only has the kernel tell of switches. */
void wait_events_add(EventList *events, Teller *warn)
{
    const Attr switches = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES};
    Attr nothing = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
                    .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV};
    auto_fd trial = event_open(&switches, OWN_THREAD, -1);
    if (trial < 0)
        warn("warning: waits will have their lengths but no stacks, which need root, CAP_PERFMON, "
             "or kernel.perf_event_paranoid at 1 or less");
    add_wait_event(events, WAIT_ASLEEP, SLEEP_EVENT_NAME, trial < 0 ? nothing : switches);
    add_wait_event(events, WAIT_FOR_CPU, QUEUE_EVENT_NAME, nothing)->event.attr.flags |=
        ATTR_CONTEXT_SWITCH;
}

/* A wait has the stack of the user's code, and none of the extras of other samples. */
SamplingOptions wait_event_options(const EventSpec *spec, const SamplingOptions *options)
{
    SamplingOptions own = {.stacks = options->stacks,
                           .fields = options->fields & PERF_SAMPLE_CPU,
                           .only_user_stacks = true,
                           .is_of_few_threads = options->is_of_few_threads,
                           .likely_ring_size = options->likely_ring_size};
    if (attr_is_dummy(&spec->event.attr))
        own.stacks.method = STACKS_NONE;
    else if (own.stacks.method == STACKS_DWARF)
        own.stacks.method = STACKS_LIVE;
    else if (own.stacks.method == STACKS_LBR)
        own.stacks.method = STACKS_ANY;
    return own;
}
