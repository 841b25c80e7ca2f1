#include "commands/test/self_measurement.h"

#include "kernel/open_events.h"
#include "kernel/ring_set.h"
#include "perfdata/sample.h"

#include <unistd.h>

enum { TRIAL_RING = 4 << 20, LEAST_TRIAL_RING = 32 << 10 };

static void weigh_samples(const GArray *rings, const Event *event, SelfMeasurementResult *result)
{
    g_autoptr(GByteArray) records = g_byte_array_new();
    rings_drain(rings, event->attr.flags & ATTR_WRITE_BACKWARD ? RING_OVERWRITTEN : RING_SAMPLES,
                records);
    Sample sample;
    Cursor rest = cursor_over(bytes_in(records), false);
    for (Record record; record_next(&rest, &record);) {
        if (record.type != PERF_RECORD_SAMPLE || !sample_decode(&record, event, &sample) ||
            sample.tid != gettid())
            continue;
        result->samples[SEEN_ANY]++;
        result->samples[SEEN_IN_KERNEL] += record_cpu_mode(&record) == PERF_RECORD_MISC_KERNEL;
        result->samples[SEEN_WITH_STACK_COPY] += sample.stack.size > 0;
        result->samples[SEEN_EXACT] += (record.misc & PERF_RECORD_MISC_EXACT_IP) != 0;
        result->samples[SEEN_WITH_BRANCHES] += sample_branch_count(&sample) > 0;
    }
}

static bool measure(const SelfMeasurement *trial, const Counters *counters, const EventSpec *first,
                    SelfMeasurementResult *result, GError **error)
{
    RingSizes sizes = {TRIAL_RING, .least_samples = LEAST_TRIAL_RING};
    g_autoptr(GArray) rings = trial->sampling ? rings_open(counters, &sizes, error) : NULL;
    if (trial->sampling && !rings)
        return false;
    counters_switch(counters, NULL, true);
    trial->work();
    counters_stop(counters);
    FOR_EACH(Descriptor, descriptor, counters->descriptors)
        result->count +=
            descriptor->spec->origin == first->origin ? descriptor_read(descriptor).value : 0;
    if (rings)
        weigh_samples(rings, &first->event, result);
    result->ring_size = sizes.samples;
    return true;
}

bool self_measurement_run(const SelfMeasurement *trial, SelfMeasurementResult *result,
                          GError **error)
{
    *result = (SelfMeasurementResult){0};
    g_auto(EventList) events;
    event_list_init(&events);
    if (!event_list_parse(&events, trial->events, PARSE_USUAL, error) ||
        (trial->sampling && !sampling_configure(events.specs, trial->sampling, error)))
        return false;
    FOR_EACH_POINTER(EventSpec, spec, events.specs)
        spec->cgroup = trial->cgroup;

    g_autofree char *self = g_strdup_printf("%d", gettid());
    const TargetOptions aim = {.tids = trial->of_whole_cpus ? NULL : self,
                               .all_cpus = trial->of_whole_cpus,
                               .inherit = CHOICE_NO};
    Target target;
    Counters counters = {0};
    bool is_measured =
        target_init(&target, &aim, false, error) &&
        counters_open(&counters, &(OpenRequest){events.specs}, &target, 0, tell_nobody, error) &&
        measure(trial, &counters, events.specs->pdata[0], result, error);
    counters_clear(&counters);
    target_clear(&target);
    return is_measured;
}
