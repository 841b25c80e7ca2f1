#include "record/off_cpu/wait_events.h"

#include "base/file/file.h"
#include "events/tracepoint/trace_binding.h"
#include "system/host.h"
#include "system/tracefs.h"

/* Unlike sched_wakeup, this is always hit in the waker, which may be a measured thread. */
#define WAKEUP_TRACEPOINT "sched:sched_waking"

static void add_wait_event(EventList *events, WaitKind kind, const char *name, Attr attr)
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
}

/* False if this user may not record the tracepoint, or its thread ids are from another pid
 * namespace. */
static bool describe_wakeups(EventSources *sources, Attr *attr)
{
    const int tracefs = host_pids_are_global() ? event_sources_tracefs(sources, NULL) : -1;
    if (tracefs < 0 || !(host_is_privileged() || host_paranoia() < 0))
        return false;
    g_autoptr(GBytes) id = tracefs_read_event_file(tracefs, WAKEUP_TRACEPOINT, "id");
    if (id)
        *attr = (Attr){.type = PERF_TYPE_TRACEPOINT,
                       .config = g_ascii_strtoull(g_bytes_get_data(id, NULL), NULL, 10)};
    return id;
}

/* The first event samples each context switch, for its stack. The second records
 * PERF_RECORD_SWITCH, and samples wake-ups if it can. */
void wait_events_add(EventList *events, i32 clock, MessageFunction *warn)
{
    Attr switches = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES}, wakeups;
    auto_fd probe = event_open(&switches, OWN_THREAD, -1);
    if (probe < 0) {
        warn("warning: only long waits will have stacks; the rest need root, CAP_PERFMON, or "
             "kernel.perf_event_paranoid at 1 or less");
        switches = DUMMY_ATTR;
    }
    /* A tracepoint can have only a clock that is safe to read in an NMI. */
    const bool suits_tracepoints = clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW;
    if (probe < 0 || !suits_tracepoints || !describe_wakeups(&events->sources, &wakeups))
        wakeups = DUMMY_ATTR;
    wakeups.flags |= ATTR_CONTEXT_SWITCH;
    add_wait_event(events, WAIT_ASLEEP, SLEEP_EVENT_NAME, switches);
    add_wait_event(events, WAIT_FOR_CPU, QUEUE_EVENT_NAME, wakeups);
}

Wakeups wait_events_wakeups(const EventDescriptor *switches, int tracefs)
{
    Wakeups wakeups = {0};
    if (switches && switches->spec->event.attr.type == PERF_TYPE_TRACEPOINT)
        wakeups.are_recorded =
            trace_bind_live_field(tracefs, WAKEUP_TRACEPOINT, "pid", &wakeups.woken);
    wakeups.sees_all = wakeups.are_recorded && switches->site.tid < 0;
    return wakeups;
}
