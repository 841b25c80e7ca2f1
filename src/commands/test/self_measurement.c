#include "commands/test/self_measurement.h"

#include "perfdata/sample.h"
#include "record/polled_source.h"

#include <unistd.h>

enum { RING_SIZE = 4 << 20, LEAST_RING_SIZE = 32 << 10 };

static void count_samples(PolledSource *source, SelfMeasurementResult *result)
{
    Sample sample;
    for (const PolledRecord *next; (next = polled_source_next(source));) {
        const Record *record = &next->record;
        if (record->type != PERF_RECORD_SAMPLE || !sample_decode(record, next->event, &sample) ||
            sample.tid != gettid())
            continue;
        result->samples[SEEN_ANY]++;
        result->samples[SEEN_IN_KERNEL] += record_cpu_mode(record) == PERF_RECORD_MISC_KERNEL;
        result->samples[SEEN_WITH_STACK_COPY] += sample.stack.size > 0;
        result->samples[SEEN_EXACT] += (record->misc & PERF_RECORD_MISC_EXACT_IP) != 0;
        result->samples[SEEN_WITH_BRANCHES] += sample_branch_count(&sample) > 0;
    }
}

bool self_measurement_run(const SelfMeasurement *test, SelfMeasurementResult *result,
                          GError **error)
{
    g_auto(EventList) events;
    event_list_init(&events);
    if (!event_list_parse(&events, test->event, PARSE_USUAL, error) ||
        (test->sampling && !sampling_configure(events.specs, test->sampling, error)))
        return false;
    FOR_EACH_POINTER(EventSpec, spec, events.specs)
        spec->cgroup = test->cgroup;
    g_autofree char *self = g_strdup_printf("%d", gettid());
    const TargetOptions target = {.tids = test->of_whole_cpus ? NULL : self,
                                  .all_cpus = test->of_whole_cpus,
                                  .inherit = CHOICE_NO};
    RingSizes sizes = {.samples = RING_SIZE, .least_samples = LEAST_RING_SIZE};
    g_auto(PolledSource) source = {0};
    if (!polled_source_open(&source, &(OpenRequest){.specs = events.specs}, &target, error) ||
        (test->sampling && !polled_source_map(&source, events.specs, &sizes, error)))
        return false;
    counters_switch(&source.counters, NULL, true);
    test->work();
    counters_stop(&source.counters);
    *result = (SelfMeasurementResult){.ring_size = sizes.samples};
    FOR_EACH(EventDescriptor, descriptor, source.counters.descriptors)
        result->count += descriptor_read(descriptor).value;
    if (test->sampling)
        count_samples(&source, result);
    return true;
}
