#include "events/core_time.h"
#include "events/parse/parse.h"
#include "kernel/open_events.h"
#include "libperch/failure.h"

#include <perch.h>
#include <unistd.h>

typedef struct {
    const char *name; /* as it was before any fallback changed it */
    u32 origin;
} CountedEvent;

struct perch_counters {
    EventList events;
    Counters open;
    GArray *counted;
    perch_count count;
    pid_t owner; /* a forked child has the same descriptors */
};

static bool prepare(perch_counters *counters, GError **error)
{
    g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);
    core_timers_add(&counters->events);
    FOR_EACH_POINTER(EventSpec, spec, counters->events.specs) {
        if (spec->tool || event_spec_is_uncore(spec))
            return fail(error, ERROR_UNSUPPORTED,
                        "%s cannot be counted for a thread (use it with perch stat)", spec->typed);
        spec->event.attr.read_format =
            PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        if (!core_timer_pmu(spec->event.name) &&
            g_hash_table_add(origins, GUINT_TO_POINTER(spec->origin)))
            ARRAY_ADD(CountedEvent, counters->counted,
                      .name = spec->tracepoint ? g_intern_string(spec->event.name) : spec->typed,
                      .origin = spec->origin);
    }
    return true;
}

perch_counters *perch_counters_open(const char *events, char **error)
{
    GError *cause = NULL;
    Target target = {0};
    perch_counters *counters = g_new0(perch_counters, 1);
    counters->counted = ARRAY_OF(CountedEvent);
    counters->owner = getpid();
    event_list_init(&counters->events);
    const bool is_open =
        event_list_parse(&counters->events, events, &cause) && prepare(counters, &cause) &&
        target_init(&target, &(TargetOptions){0}, true, &cause) &&
        counters_open(&counters->open,
                      &(OpenRequest){.specs = counters->events.specs, .is_embedded = true}, &target,
                      gettid(), message_discard, &cause);
    target_clear(&target);
    if (is_open)
        return counters;
    perch_counters_close(counters);
    return failure_to_caller(cause, error);
}

void perch_counters_start(perch_counters *counters)
{
    if (getpid() == counters->owner)
        counters_resume(&counters->open);
}

void perch_counters_stop(perch_counters *counters)
{
    if (getpid() == counters->owner)
        counters_stop(&counters->open);
}

static long double scaled(u64 value, double due, double running)
{
    return running > 0 && running < due ? (long double)value * due / running : value;
}

/* On a hybrid processor, a name is an event on each kind of core, and each is scaled to the time
 * that the thread was on its kind. */
const perch_count *perch_counters_read(perch_counters *counters, size_t index)
{
    if (index >= counters->counted->len)
        return NULL;
    perch_count *count = &counters->count;
    const CountedEvent *counted = &g_array_index(counters->counted, CountedEvent, index);
    *count = (perch_count){.event = counted->name};
    g_autoptr(GArray) times = ARRAY_OF(CoreTime);
    g_autoptr(GArray) values = ARRAY_OF(u64);
    long double sum = 0;
    FOR_EACH(EventDescriptor, descriptor, counters->open.descriptors) {
        const Pmu *kind = event_core_kind(counters->events.specs, descriptor->spec);
        const bool is_wanted = descriptor->spec->origin == counted->origin;
        if (!is_wanted && !kind)
            continue;
        const CounterReading reading = descriptor_read(descriptor);
        if (kind) {
            ARRAY_ADD(CoreTime, times, .kind = kind, .leads = descriptor->leads,
                      .enabled = (double)reading.enabled, .running = (double)reading.running);
            ARRAY_ADD(u64, values, is_wanted ? reading.value : 0);
        } else {
            sum += scaled(reading.value, (double)reading.enabled, (double)reading.running);
        }
        if (!is_wanted)
            continue;
        count->running += reading.running;
        count->enabled = MAX(count->enabled, reading.enabled);
        count->is_user_only |= descriptor->spec->was_denied_kernel;
    }
    core_times_compute_due(times);
    for (guint i = 0; i < times->len; i++) {
        const CoreTime *time = &g_array_index(times, CoreTime, i);
        sum += scaled(g_array_index(values, u64, i), time->due, time->running);
    }
    count->running = MIN(count->running, count->enabled);
    count->value = (u64)(sum + 0.5L);
    return count;
}

void perch_counters_close(perch_counters *counters)
{
    if (!counters)
        return;
    counters_clear(&counters->open);
    event_list_clear(&counters->events);
    g_array_unref(counters->counted);
    g_free(counters);
}
