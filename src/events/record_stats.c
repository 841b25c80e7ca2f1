#include "events/record_stats.h"

#include "events/logical.h"

static void event_stats_clear(void *stats)
{
    throttling_clear(&((EventStats *)stats)->throttling);
}

void record_stats_init(RecordStats *stats, guint events)
{
    *stats = (RecordStats){.events = g_array_set_size(ARRAY_OF(EventStats), events),
                           .cuts = ARRAY_OF(CutStacks)};
    g_array_set_clear_func(stats->events, event_stats_clear);
}

void record_stats_clear(RecordStats *stats)
{
    g_clear_pointer(&stats->events, g_array_unref);
    g_clear_pointer(&stats->cuts, g_array_unref);
    g_clear_pointer(&stats->throttles, g_array_unref);
    g_clear_pointer(&stats->divisors, g_array_unref);
}

typedef struct {
    ThrottleRecord record;
    const Event *event;
    u64 samples; /* of the event, before the record */
} PartThrottle;

static void add_rate_divisor(RecordStats *stats, u64 divisor)
{
    if (stats->divisors) {
        g_array_append_val(stats->divisors, divisor);
        return;
    }
    stats->rate_lowerings += divisor > MAX(stats->rate_divisor, 1);
    stats->rate_divisor = divisor;
    stats->largest_rate_divisor = MAX(stats->largest_rate_divisor, divisor);
}

void record_stats_init_part(RecordStats *part, guint events)
{
    *part = (RecordStats){.events = g_array_set_size(ARRAY_OF(EventStats), events),
                          .throttles = ARRAY_OF(PartThrottle),
                          .divisors = ARRAY_OF(u64)};
}

static void add_malformed(MalformedRecords *all, MalformedRecords more)
{
    const u64 count = all->count + more.count;
    if (more.count && (!all->count || more.first_offset < all->first_offset))
        *all = more;
    all->count = count;
}

void record_stats_add_part(RecordStats *stats, const RecordStats *part)
{
    FOR_EACH(PartThrottle, throttle, part->throttles) {
        EventStats *own = record_stats_of(stats, throttle->event);
        throttling_add(&own->throttling, &throttle->record, own->samples + throttle->samples);
    }
    FOR_EACH(u64, divisor, part->divisors)
        add_rate_divisor(stats, *divisor);
    EventStats *sum = (EventStats *)stats->events->data;
    FOR_EACH(EventStats, own, part->events) {
        sum->samples += own->samples;
        sum++->lost += own->lost;
    }
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
        stats->records[type] += part->records[type];
    stats->unknown_records += part->unknown_records;
    stats->lost_records += part->lost_records;
    stats->lost_samples += part->lost_samples;
    stats->filtered_samples += part->filtered_samples;
    stats->lost_copies_of_hits |= part->lost_copies_of_hits;
    stats->lost_side_band += part->lost_side_band;
    stats->gaps += part->gaps;
    stats->aux_bytes += part->aux_bytes;
    stats->aux_overflows += part->aux_overflows;
    stats->aux_gaps += part->aux_gaps;
    add_malformed(&stats->malformed, part->malformed);
}

void record_stats_add_malformed(RecordStats *stats, const Record *record)
{
    add_malformed(
        &stats->malformed,
        (MalformedRecords){.count = 1, .first_offset = record->offset, .first_type = record->type});
}

static int compare_cuts(const CutStacks *a, const CutStacks *b)
{
    return COMPARE(a->binary, b->binary) ?: COMPARE(a->reason, b->reason) ?: COMPARE(a->event->index, b->event->index);
}

void record_stats_add_cuts(RecordStats *stats, const CutStacks *cuts)
{
    guint at = 0;
    while (at < stats->cuts->len &&
           compare_cuts(&g_array_index(stats->cuts, CutStacks, at), cuts) < 0)
        at++;
    if (at < stats->cuts->len &&
        compare_cuts(&g_array_index(stats->cuts, CutStacks, at), cuts) == 0)
        g_array_index(stats->cuts, CutStacks, at).count += cuts->count;
    else
        g_array_insert_vals(stats->cuts, at, cuts, 1);
}

void record_stats_add_flaws(RecordStats *stats, const RecordStats *own)
{
    add_malformed(&stats->malformed, own->malformed);
    FOR_EACH(CutStacks, cuts, own->cuts)
        record_stats_add_cuts(stats, cuts);
}

static void add_throttle(RecordStats *stats, const Header *header, const Record *record,
                         const Event *event)
{
    ThrottleRecord throttle;
    if (!record_decode_throttle(record, &throttle)) {
        record_stats_add_malformed(stats, record);
        return;
    }
    event = header_event_by_id(header, throttle.id) ?: event;
    EventStats *own = record_stats_of(stats, event);
    if (stats->throttles)
        ARRAY_ADD(PartThrottle, stats->throttles, .record = throttle, .event = event,
                  .samples = own->samples);
    else
        throttling_add(&own->throttling, &throttle, own->samples);
}

void record_stats_add_other(RecordStats *stats, const Header *header, const Record *record,
                            const Event *event)
{
    const u32 type = record_is_tracing_data(record) ? RECORD_TRACING_DATA : record->type;
    ++*(record_type_name(type) ? &stats->records[type] : &stats->unknown_records);
    LostRecord lost;
    u64 divisor;
    if (type == RECORD_AUXTRACE) {
        stats->aux_bytes += record_word(record, 0);
    } else if (type == PERF_RECORD_AUX) {
        stats->aux_overflows += (record_word(record, 2) & PERF_AUX_FLAG_TRUNCATED) != 0;
        stats->aux_gaps += (record_word(record, 2) & PERF_AUX_FLAG_PARTIAL) != 0;
    } else if (record_decode_rate_divisor(record, &divisor)) {
        add_rate_divisor(stats, divisor);
    } else if (type == PERF_RECORD_LOST) {
        if (record_decode_lost(record, &lost))
            *(record->misc & MISC_LOST_SIDE_BAND ? &stats->lost_side_band : &stats->lost_records) +=
                lost.count;
        stats->lost_copies_of_hits |=
            event && event->attr.sample_stack_user && attr_takes_every_hit(&event->attr);
        stats->gaps += record_decode_gap(record, &(u64){0});
    } else if (type == PERF_RECORD_LOST_SAMPLES && record->misc & MISC_FILTERED_SAMPLES) {
        stats->filtered_samples += record_word(record, 0);
    } else if (type == PERF_RECORD_LOST_SAMPLES && record_decode_lost(record, &lost)) {
        stats->lost_samples += lost.count;
        record_stats_of(stats, event)->lost += lost.count;
    } else if (type == PERF_RECORD_THROTTLE || type == PERF_RECORD_UNTHROTTLE) {
        add_throttle(stats, header, record, event);
    }
}

/* Since Linux 6.16 a group is throttled as a whole, and only its leader gets THROTTLE records. */
static bool throttles_groups(const char *release)
{
    return release && strverscmp(release, "6.16") >= 0;
}

static void add_part(Throttled *sum, const RecordStats *stats, const Event *event,
                     const Event *leader)
{
    const EventStats *own = record_stats_of(stats, event);
    const EventStats *stopped = own->throttling.times ? own : record_stats_of(stats, leader);
    sum->times += stopped->throttling.times;
    sum->stopped_ns += throttling_stopped_ns(&stopped->throttling);
    const double sampled_ns = throttling_sampled_ns(&own->throttling, event, own->samples);
    sum->sampled_ns += sampled_ns > 0 || stopped == own
                           ? sampled_ns
                           : throttling_sampled_ns(&stopped->throttling, leader, stopped->samples);
    if (own->throttling.first_rate) {
        sum->first_rate = MAX(sum->first_rate, own->throttling.first_rate);
        sum->last_rate = MIN(sum->last_rate ?: UINT64_MAX, own->throttling.last_rate);
    }
}

static void throttled_clear(void *throttled)
{
    g_free(((Throttled *)throttled)->name);
}

GArray *record_stats_throttled(const RecordStats *stats, const GPtrArray *events,
                               const char *release)
{
    GArray *list = ARRAY_OF(Throttled);
    g_array_set_clear_func(list, throttled_clear);
    if (!stats->records[PERF_RECORD_THROTTLE])
        return list;
    g_auto(LogicalEvents) logical;
    logical_events_init(&logical, events, true);
    g_autofree Throttled *sums = g_new0(Throttled, events->len);
    FOR_EACH_POINTER(Event, event, events)
        if (event->attr.period && record_stats_of(stats, event)->samples)
            add_part(&sums[logical_event(&logical, event)->index], stats, event,
                     throttles_groups(release) ? events->pdata[event->leader] : event);
    FOR_EACH_POINTER(Event, event, logical.all) {
        Throttled *sum = &sums[event->index];
        if (sum->times) {
            sum->name = g_strdup(event->name);
            g_array_append_vals(list, sum, 1);
        }
    }
    return list;
}
