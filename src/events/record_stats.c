#include "events/record_stats.h"

#include "events/logical.h"

/* A thread that exits while throttled never gets an UNTHROTTLE record, so limit how many are
 * tracked. */
enum { MOST_OPEN_STOPS = 1 << 16 };
enum { SHORTEST_CLOCK_PERIOD = 10000 };

static void event_stats_clear(void *stats)
{
    g_clear_pointer(&((EventStats *)stats)->throttling.began, g_hash_table_unref);
}

void record_stats_init(RecordStats *stats, guint events)
{
    *stats = (RecordStats){.events = g_array_set_size(ARRAY_OF(EventStats), events)};
    g_array_set_clear_func(stats->events, event_stats_clear);
}

void record_stats_clear(RecordStats *stats)
{
    g_clear_pointer(&stats->events, g_array_unref);
}

/* Timer interrupts come a little late. */
static u64 slack(u64 tick)
{
    return tick / 20;
}

/* The kernel's HZ, if `ns` is about one tick at a known HZ; otherwise 0. */
static u64 hz_of_tick(u64 ns)
{
    static const u64 choices[] = {100, 250, 300, 1000};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        const u64 tick = NS_PER_SECOND / choices[i];
        if (ns >= tick - slack(tick) && ns <= tick + slack(tick))
            return choices[i];
    }
    return 0;
}

static void begin_stop(Throttling *throttling, const ThrottleRecord *record)
{
    if (!throttling->began)
        throttling->began = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    if (g_hash_table_size(throttling->began) == MOST_OPEN_STOPS)
        g_hash_table_remove_all(throttling->began);
    u64 *pair = g_memdup2((const u64[]){record->stream, record->time}, 2 * sizeof(u64));
    g_hash_table_replace(throttling->began, pair, pair + 1);
    throttling->times++;
}

/* Another ring's samples, or a loss, can distort one tick's count, so two in a row must agree. */
static void follow_ticks(Throttling *throttling, const ThrottleRecord *end, u64 began, u64 samples)
{
    const struct Unthrottle before = throttling->latest;
    const u64 hz = before.stream == end->stream ? hz_of_tick(end->time - before.time) : 0;
    const u64 count = samples - before.samples, rate = count * hz;
    throttling->latest = (struct Unthrottle){
        .stream = end->stream, .time = end->time, .samples = samples, .rate = rate};
    if (!rate || rate != before.rate)
        return;
    throttling->tick = NS_PER_SECOND / hz;
    throttling->first_rate = throttling->first_rate ?: rate;
    throttling->last_rate = rate;
    throttling->steady_samples += count;
    throttling->steady_ns += time_between(before.time, began);
}

/* `samples` is the event's sample count before this record, in ring order. */
static void throttling_add(Throttling *throttling, const ThrottleRecord *record, u64 samples)
{
    if (record->stops) {
        begin_stop(throttling, record);
        return;
    }
    const u64 *began =
        throttling->began ? g_hash_table_lookup(throttling->began, &record->stream) : NULL;
    if (!began || *began > record->time)
        return;
    follow_ticks(throttling, record, *began, samples);
    /* A thread that left the CPU is unthrottled only when it comes back, however late that is. */
    const u64 tick = throttling->tick ?: LONGEST_TICK, length = record->time - *began;
    if (length <= tick + slack(tick)) {
        throttling->timed++;
        throttling->timed_ns += length;
    }
    g_hash_table_remove(throttling->began, &record->stream);
}

static void add_throttle(RecordStats *stats, const Header *header, const Record *record,
                         const Event *event)
{
    ThrottleRecord throttle;
    if (!record_decode_throttle(record, &throttle)) {
        record_stats_add_malformed(stats, 1, record->offset);
        return;
    }
    EventStats *own = record_stats_of(stats, header_event_by_id(header, throttle.id) ?: event);
    throttling_add(&own->throttling, &throttle, own->samples);
}

void record_stats_add_other(RecordStats *stats, const Header *header, const Record *record,
                            const Event *event)
{
    const u32 type = record_is_tracing_data(record) ? RECORD_TRACING_DATA : record->type;
    ++*(record_type_name(type) ? &stats->records[type] : &stats->unknown_records);
    LostRecord lost;
    if (type == RECORD_AUXTRACE) {
        stats->aux_bytes += record_word(record, 0);
    } else if (type == PERF_RECORD_AUX) {
        stats->aux_overflows += (record_word(record, 2) & PERF_AUX_FLAG_TRUNCATED) != 0;
    } else if (type == PERF_RECORD_LOST) {
        if (record_decode_lost(record, &lost))
            *(record->misc & MISC_LOST_SIDE_BAND ? &stats->lost_side_band : &stats->lost_records) +=
                lost.count;
        stats->lost_copies_of_hits |=
            event && event->attr.sample_stack_user && attr_takes_every_hit(&event->attr);
        stats->gaps += record_decode_gap(record, &(u64){0});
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

static double mean(u64 sum, u64 count)
{
    return count ? (double)sum / (double)count : 0;
}

/* Estimates how long the event was stopped while there was something to sample. Assumes that stops
 * of unknown length were as long as the others. */
static double throttling_stopped_ns(const Throttling *throttling)
{
    return mean(throttling->timed_ns, throttling->timed) * (double)throttling->times;
}

/* Estimates how long it was sampling; 0 if the records give no basis. */
static double throttling_sampled_ns(const Throttling *throttling, const Event *event, u64 samples)
{
    const u64 asked = attr_is_clock(&event->attr)
                          ? MAX(event_interval(event), SHORTEST_CLOCK_PERIOD)
                          : event_interval(event);
    const double interval =
        asked ? (double)asked : mean(throttling->steady_ns, throttling->steady_samples);
    return (double)throttling->steady_ns +
           interval * (double)(samples - throttling->steady_samples);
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
