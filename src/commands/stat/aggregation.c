#include "commands/stat/aggregation.h"

#include "base/text.h"
#include "events/core_time.h"
#include "perfdata/topology.h"
#include "system/process.h"

#include <math.h>

#define NOT_SHOWN G_MAXUINT32

/* What one run adds to a total. */
typedef struct {
    CountTotal *total;
    double scaled, raw, enabled, due, running;
    unsigned cpu_count;
} RunSum;

static void average_add(Average *average, double value)
{
    const double before = value - average->mean;
    average->mean += before / ++average->count;
    average->squares += before * (value - average->mean);
}

double average_error(const Average *average)
{
    return average->count > 1 ? sqrt(average->squares / (average->count - 1) / average->count) : 0;
}

double average_relative_error(const Average *average)
{
    return average->mean > 0 ? 100 * average_error(average) / average->mean : 0;
}

double total_value(const CountTotal *total)
{
    return total->running > 0 ? total->value.mean : NAN;
}

static bool are_merged(const AggregationOptions *options, const EventSpec *spec,
                       const EventSpec *first)
{
    if (str_equal(spec->event.name, first->event.name))
        return true;
    return event_spec_is_in_core(spec) ? options->merges_core_kinds : !options->keeps_pmus_apart;
}

Aggregation *aggregation_new(const AggregationOptions *options, const CountSet *counts)
{
    Aggregation *aggregation = g_new(Aggregation, 1);
    *aggregation = (Aggregation){.options = *options,
                                 .events = ARRAY_OF(MergedEvent),
                                 .merged_index_of = g_new(u32, counts->specs->len),
                                 .aggregates = g_ptr_array_new(),
                                 .by_key = intern_table_new(sizeof(Aggregate)),
                                 .durations = ARRAY_OF(double)};
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(EventSpec, spec, counts->specs) {
        aggregation->merged_index_of[spec->event.index] = NOT_SHOWN;
        if (core_timer_pmu(spec->event.name))
            continue;
        const EventSpec *first = g_hash_table_lookup(firsts, GUINT_TO_POINTER(spec->origin));
        const bool is_shared = first && are_merged(options, spec, first);
        const u32 index =
            is_shared ? aggregation->merged_index_of[first->event.index] : aggregation->events->len;
        if (!is_shared)
            ARRAY_ADD(MergedEvent, aggregation->events, .spec = spec, .name = spec->event.name);
        if (!first)
            g_hash_table_insert(firsts, GUINT_TO_POINTER(spec->origin), spec);
        MergedEvent *merged = &g_array_index(aggregation->events, MergedEvent, index);
        aggregation->merged_index_of[spec->event.index] = index;
        merged->name = is_shared && !str_equal(spec->event.name, first->event.name) ? spec->typed
                                                                                    : merged->name;
        merged->spec_count += !spec->is_unsupported;
        merged->is_of_kinds |= event_core_kind(counts->specs, spec) != NULL;
        merged->is_supported |= !spec->is_unsupported;
    }
    return aggregation;
}

void aggregation_free(Aggregation *aggregation)
{
    FOR_EACH_POINTER(Aggregate, aggregate, aggregation->aggregates) {
        g_free(aggregate->label);
        g_array_unref(aggregate->totals);
    }
    g_ptr_array_unref(aggregation->aggregates);
    intern_table_free(aggregation->by_key);
    g_array_unref(aggregation->durations);
    g_array_unref(aggregation->events);
    g_free(aggregation->merged_index_of);
    g_free(aggregation);
}

static char *label_of(Split split, const i32 key[3], const ThreadStatus *thread)
{
    if (split == SPLIT_CORE)
        return g_strdup_printf("S%d-D%d-C%d", key[0], key[1], key[2]);
    if (split == SPLIT_DIE)
        return g_strdup_printf("S%d-D%d", key[0], key[1]);
    if (split == SPLIT_SOCKET || split == SPLIT_NODE)
        return g_strdup_printf("%c%d", split == SPLIT_SOCKET ? 'S' : 'N', key[0]);
    if (split != SPLIT_THREAD)
        return g_strdup_printf("CPU%d", key[0]);
    g_autofree char *comm = text_dup_printable(thread->comm);
    return g_strdup_printf("%s-%d", comm, thread->tid);
}

static Aggregate *aggregate_of(Aggregation *aggregation, const CountSet *counts, const Count *count)
{
    const Split split = aggregation->options.split;
    const GArray *places = aggregation->options.places;
    /* What has no CPU of its own, such as the duration, goes with the first count. */
    const int cpu =
        count->cpu >= 0 ? count->cpu : MAX(g_array_index(counts->counts, Count, 0).cpu, 0);
    const CpuPlace place = places && (guint)cpu < places->len
                               ? g_array_index(places, CpuPlace, cpu)
                               : (CpuPlace){.socket = -1, .die = -1, .core = -1, .node = -1};
    const ThreadStatus *thread = split == SPLIT_THREAD && counts->threads->len
                                     ? &g_array_index(counts->threads, ThreadStatus, count->thread)
                                     : &(ThreadStatus){0};
    const i32 keys[][3] = {
        [SPLIT_CPU] = {cpu},
        [SPLIT_CORE] = {place.socket, place.die, place.core},
        [SPLIT_DIE] = {place.socket, place.die},
        [SPLIT_SOCKET] = {place.socket},
        [SPLIT_NODE] = {place.node},
        [SPLIT_THREAD] = {thread->tid},
    };
    Aggregate *aggregate = intern(aggregation->by_key, keys[split], sizeof keys[split]);
    if (aggregate->label)
        return aggregate;
    *aggregate = (Aggregate){.aggregation = aggregation,
                             .label = label_of(split, keys[split], thread),
                             .totals = ARRAY_OF(CountTotal)};
    memcpy(aggregate->key, keys[split], sizeof aggregate->key);
    FOR_EACH(MergedEvent, merged, aggregation->events)
        ARRAY_ADD(CountTotal, aggregate->totals, .aggregate = aggregate, .merged = merged);
    g_ptr_array_add(aggregation->aggregates, aggregate);
    return aggregate;
}

static Count count_since(const CountSet *counts, const CountSet *before, guint index)
{
    Count count = g_array_index(counts->counts, Count, index);
    if (!before || index >= before->counts->len)
        return count;
    const Count *earlier = &g_array_index(before->counts, Count, index);
    count.value -= count.spec->is_gauge ? 0 : MIN(earlier->value, count.value);
    count.enabled -= MIN(earlier->enabled, count.enabled);
    count.running -= MIN(earlier->running, count.running);
    return count;
}

typedef struct {
    GArray *times, *indexes;
} ThreadTimes;

/* For each count, for how long its event should have run: the time on its own kind of core. */
static double *times_due(const CountSet *counts, const CountSet *before)
{
    double *due = g_new(double, counts->counts->len);
    g_autoptr(InternTable) threads = intern_table_new(sizeof(ThreadTimes));
    for (guint i = 0; i < counts->counts->len; i++) {
        const Count count = count_since(counts, before, i);
        const Event *event = &count.spec->event;
        const CoreTime time = {.kind = count.cpu < 0 ? event_core_kind(counts->specs, count.spec)
                                                     : NULL,
                               .leads = event->leader == event->index,
                               .enabled = (double)count.enabled,
                               .running = (double)count.running};
        due[i] = time.enabled;
        if (!time.kind)
            continue;
        ThreadTimes *own = intern(threads, &count.thread, sizeof count.thread);
        if (!own->times)
            *own = (ThreadTimes){.times = ARRAY_OF(CoreTime), .indexes = ARRAY_OF(guint)};
        g_array_append_val(own->times, time);
        g_array_append_val(own->indexes, i);
    }
    FOR_EACH_POINTER(ThreadTimes, own, intern_values(threads)) {
        core_times_compute_due(own->times);
        for (guint i = 0; i < own->times->len; i++)
            due[g_array_index(own->indexes, guint, i)] = g_array_index(own->times, CoreTime, i).due;
        g_array_unref(own->times);
        g_array_unref(own->indexes);
    }
    return due;
}

static void add_count(RunSum *sum, const Count *count, double due)
{
    const MergedEvent *merged = sum->total->merged;
    const double value = (double)count->value, running = (double)count->running;
    sum->raw += value;
    sum->scaled += running > 0 && running < due ? value * due / running : value;
    /* The events of the different kinds of core divide a thread's time between them. */
    sum->enabled += (double)count->enabled /
                    (count->cpu < 0 && merged->is_of_kinds ? MAX(merged->spec_count, 1) : 1);
    sum->due += due;
    sum->running += running;
    sum->cpu_count += count->spec == merged->spec;
}

static void add_run(const Aggregation *aggregation, const RunSum *sum)
{
    CountTotal *total = sum->total;
    total->is_present = true;
    total->cpu_count = sum->cpu_count;
    total->enabled += sum->enabled;
    total->due += sum->due;
    total->running += sum->running;
    /* If the event was never even due to run, there was nothing to count. */
    if (sum->running > 0 || sum->due == 0)
        average_add(&total->value, aggregation->options.scales ? sum->scaled : sum->raw);
}

static int compare_aggregates(const void *left, const void *right)
{
    const i32 *a = (*(Aggregate *const *)left)->key, *b = (*(Aggregate *const *)right)->key;
    return COMPARE(a[0], b[0]) ?: COMPARE(a[1], b[1]) ?: COMPARE(a[2], b[2]);
}

void aggregation_add(Aggregation *aggregation, const CountSet *counts, const CountSet *before)
{
    g_autoptr(InternTable) sums = intern_table_new(sizeof(RunSum));
    g_autofree double *due = times_due(counts, before);
    for (guint i = 0; i < counts->counts->len; i++) {
        const Count count = count_since(counts, before, i);
        const u32 index = aggregation->merged_index_of[count.spec->event.index];
        if (index == NOT_SHOWN)
            continue;
        CountTotal *total =
            &g_array_index(aggregate_of(aggregation, counts, &count)->totals, CountTotal, index);
        RunSum *sum = intern(sums, (const void *)&total, sizeof(CountTotal *));
        sum->total = total;
        add_count(sum, &count, due[i]);
    }
    FOR_EACH_POINTER(RunSum, sum, intern_values(sums))
        add_run(aggregation, sum);
    if (!counts->counts->len && aggregation->options.split == SPLIT_NONE)
        aggregate_of(aggregation, counts, &(Count){0});
    g_ptr_array_sort(aggregation->aggregates, compare_aggregates);

    const double duration =
        (double)(counts->time_on - (before ? MIN(before->time_on, counts->time_on) : 0));
    g_array_append_val(aggregation->durations, duration);
    average_add(&aggregation->duration, duration);
}
