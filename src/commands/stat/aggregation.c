#include "commands/stat/aggregation.h"

#include "events/core_time.h"

#include <math.h>

#define NOT_SHOWN G_MAXUINT32

/* What one run adds to a total. */
typedef struct RunSum {
    CountTotal *total;
    const struct RunSum *core; /* if set, the sum to use in place of this one */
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

/* Linux 6.12 may give a cgroup's event no time at all, although it has counted. */
double total_value(const CountTotal *total)
{
    return total->running > 0 || total->value.mean > 0 ? total->value.mean : NAN;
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

static Aggregate *aggregate_of(Aggregation *aggregation, const CountSet *counts, const Count *count)
{
    const SplitKey key = split_key_of(&aggregation->options, counts, count);
    Aggregate *aggregate = intern(aggregation->by_key, &key, sizeof key);
    if (aggregate->label)
        return aggregate;
    *aggregate = (Aggregate){.aggregation = aggregation,
                             .key = key,
                             .label = split_label(&aggregation->options, key, counts, count),
                             .totals = ARRAY_OF(CountTotal)};
    FOR_EACH(MergedEvent, merged, aggregation->events)
        ARRAY_ADD(CountTotal, aggregate->totals, .aggregate = aggregate, .merged = merged,
                  .label = aggregate->label);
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
    /* A temperature or a voltage may be below zero. */
    const double value = count->spec->is_gauge ? (double)(i64)count->value : (double)count->value;
    const double running = (double)count->running;
    sum->raw += value;
    sum->scaled += running > 0 && running < due ? value * due / running : value;
    /* The events of the different kinds of core divide a thread's time between them. */
    sum->enabled += (double)count->enabled /
                    (count->cpu < 0 && merged->is_of_kinds ? MAX(merged->spec_count, 1) : 1);
    sum->due += due;
    sum->running += running;
    sum->cpu_count += count->spec == merged->spec;
}

static void add_run(const Aggregation *aggregation, CountTotal *total, const RunSum *sum)
{
    total->is_present = true;
    total->cpu_count = sum->cpu_count;
    total->enabled += sum->enabled;
    total->due += sum->due;
    total->running += sum->running;
    /* If the event was never even due to run, there was nothing to count. */
    if (sum->running > 0 || sum->due == 0)
        average_add(&total->value, aggregation->options.scales ? sum->scaled : sum->raw);
}

/* For an event with the term `percore`. Every CPU of the core gets the sum, for its metrics. */
static void add_to_core(const AggregationOptions *options, InternTable *cores, RunSum *own,
                        const Count *count, double due)
{
    const CpuPlace place = split_place_of(options, count->cpu);
    const i64 key[] = {place.socket, place.die, place.core, place.first_thread,
                       (intptr_t)own->total->merged};
    RunSum *core = intern(cores, key, sizeof key);
    core->total = core->total ?: own->total;
    add_count(core, count, due);
    own->core = core;
    if (options->repeats_cores)
        return;
    g_autofree char *label = g_strdup_printf(CORE_LABEL, place.socket, place.die, place.core);
    own->total->label = g_intern_string(label);
    own->total->is_hidden = core->total != own->total;
}

static int compare_aggregates(const void *left, const void *right)
{
    const i32 *a = (*(Aggregate *const *)left)->key.parts,
              *b = (*(Aggregate *const *)right)->key.parts;
    return COMPARE(a[0], b[0]) ?: COMPARE(a[1], b[1]) ?: COMPARE(a[2], b[2]) ?: COMPARE(a[3], b[3]);
}

void aggregation_add(Aggregation *aggregation, const CountSet *counts, const CountSet *before)
{
    g_autoptr(InternTable) sums = intern_table_new(sizeof(RunSum));
    g_autoptr(InternTable) cores = intern_table_new(sizeof(RunSum));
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
        if (aggregation->options.split == SPLIT_CPU && count.spec->sums_core == CHOICE_YES &&
            split_place_of(&aggregation->options, count.cpu).core >= 0)
            add_to_core(&aggregation->options, cores, sum, &count, due[i]);
        else
            add_count(sum, &count, due[i]);
    }
    FOR_EACH_POINTER(RunSum, sum, intern_values(sums))
        add_run(aggregation, sum->total, sum->core ?: sum);
    if (!counts->counts->len && aggregation->options.split == SPLIT_NONE)
        aggregate_of(aggregation, counts, &(Count){0});
    g_ptr_array_sort(aggregation->aggregates, compare_aggregates);

    const double duration =
        (double)(counts->time_on - (before ? MIN(before->time_on, counts->time_on) : 0));
    g_array_append_val(aggregation->durations, duration);
    average_add(&aggregation->duration, duration);
}
