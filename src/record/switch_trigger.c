#include "record/switch_trigger.h"

#include "base/os/thread.h"
#include "events/parse/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool is_of_single_hits(const Attr *attr)
{
    return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
           (attr->type == PERF_TYPE_SOFTWARE && !attr_is_clock(attr));
}

bool switch_trigger_parse(const char *text, EventList *events, GError **error)
{
    if (!event_list_parse(events, text, error))
        return false;
    /* Otherwise the system calls of one switch could set off the next. */
    g_autofree char *not_self = thread_exclusion_filter();
    FOR_EACH_POINTER(EventSpec, spec, events->specs) {
        Attr *attr = &spec->event.attr;
        attr->period = spec->sampling.period ?: is_of_single_hits(attr);
        if (spec->tool || !attr->period)
            return fail(error, ERROR_INVALID,
                        "--switch-output-event takes a tracepoint, or an event with a period, as "
                        "in instructions/period=1000000000/, and not %s",
                        spec->event.name);
        if (spec->tracepoint)
            event_spec_add_filter(spec, not_self);
    }
    return true;
}

bool switch_trigger_open(Counters *trigger, GPtrArray *specs, const Measurement *measurement,
                         GError **error)
{
    const MeasurementOptions *options = measurement->options;
    const OpenRequest request = {
        .specs = specs, .on_each_cpu = options->target.cpus, .starts_on_exec = true};
    Target target;
    const bool is_open =
        target_init(&target, &options->target, *options->command, error) &&
        counters_open(trigger, &request, &target, measurement->workload.pid, options->warn, error);
    target_clear(&target);
    if (!is_open)
        return false;
    FOR_EACH(EventDescriptor, descriptor, trigger->descriptors)
        if (fcntl(descriptor->fd, F_SETOWN, getpid()) != 0 ||
            fcntl(descriptor->fd, F_SETSIG, SIGUSR2) != 0 ||
            fcntl(descriptor->fd, F_SETFL, O_ASYNC) != 0)
            return fail(error, error_kind(errno), "cannot get a signal from %s: %s",
                        descriptor->spec->event.name, g_strerror(errno));
    counters_start(trigger);
    return true;
}

/* Another process may be left to close the descriptors, so stop their signals first. */
void switch_trigger_close(Counters *trigger)
{
    if (trigger->descriptors)
        FOR_EACH(EventDescriptor, descriptor, trigger->descriptors)
            fcntl(descriptor->fd, F_SETFL, 0);
    counters_clear(trigger);
}
