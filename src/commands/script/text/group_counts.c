#include "commands/script/text/group_counts.h"

#include "base/text.h"
#include "commands/stat/derived_metrics.h"

typedef struct {
    u64 value, time;
} LastReading;

typedef struct {
    EventSpec spec;
    MergedEvent merged;
} GroupMember;

struct GroupCounts {
    InternTable *last_readings; /* by counter id and thread */
    u64 position;               /* of the last record, plus 1; each member has a sample from it */
    GArray *members;
    /* The last sample, as a run of `stat`. */
    Aggregation run;
    Aggregate aggregate;
};

GroupCounts *group_counts_new(void)
{
    GroupCounts *counts = g_new(GroupCounts, 1);
    *counts =
        (GroupCounts){.last_readings = intern_table_new(sizeof(LastReading)),
                      .members = ARRAY_OF(GroupMember),
                      .aggregate = {.aggregation = &counts->run, .totals = ARRAY_OF(CountTotal)}};
    return counts;
}

void group_counts_free(GroupCounts *counts)
{
    intern_table_free(counts->last_readings);
    g_array_unref(counts->members);
    g_array_unref(counts->aggregate.totals);
    g_free(counts);
}

void group_counts_follow(GroupCounts *counts, const Worker *worker)
{
    const Sample *sample = &worker->sample;
    const Event *leader = worker->current->event;
    if (counts->position == worker->current->position + 1)
        return;
    counts->position = worker->current->position + 1;
    g_array_set_size(counts->members, sample_counter_count(sample, leader));
    g_array_set_size(counts->aggregate.totals, 0);
    for (u32 i = 0; i < counts->members->len; i++) {
        const CounterValue counter = sample_counter(sample, leader, i);
        const Event *event = header_event_by_id(worker->session->header, counter.id);
        if (!event)
            continue;
        const u64 key[] = {counter.id, leader->attr.flags & ATTR_INHERIT ? (u64)sample->tid : 0};
        LastReading *last = intern(counts->last_readings, key, sizeof key);
        const u64 count = counter.value - (counter.value >= last->value ? last->value : 0);
        counts->run.duration.mean = last->time ? (double)time_between(last->time, sample->time) : 0;
        *last = (LastReading){.value = counter.value, .time = sample->time};
        GroupMember *member = &g_array_index(counts->members, GroupMember, i);
        *member = (GroupMember){.spec.event = *event, .merged.spec = &member->spec};
        ARRAY_ADD(CountTotal, counts->aggregate.totals, .aggregate = &counts->aggregate,
                  .merged = &member->merged, .value.mean = (double)count, .running = 1);
    }
}

void group_counts_write_metric(const GroupCounts *counts, const Event *event, GString *out)
{
    FOR_EACH(CountTotal, total, counts->aggregate.totals) {
        if (total->merged->spec->event.index != event->index)
            continue;
        const DerivedMetric metric = derived_metric_for_event(total, false);
        /* A clock's first count is of a time that is not known. */
        if (!metric.unit || (attr_is_clock(&event->attr) && counts->run.duration.mean == 0))
            return;
        text_add(out, "\tmetric: ");
        text_decimal(out, metric.value, metric.decimals);
        g_string_append_printf(out, "%s %s\n", metric.is_percentage ? "%" : "", metric.unit);
    }
}
