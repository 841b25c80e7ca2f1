#include "events/throttling.h"

/* A thread that exits while throttled never gets an UNTHROTTLE record, so limit how many are
 * tracked. */
enum { MOST_OPEN_STOPS = 1 << 16 };
enum { SHORTEST_CLOCK_PERIOD = 10000 };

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

static void begin(Throttling *throttling, const ThrottleRecord *record)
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

void throttling_add(Throttling *throttling, const ThrottleRecord *record, u64 samples)
{
    if (record->stops) {
        begin(throttling, record);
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

void throttling_clear(Throttling *throttling)
{
    g_clear_pointer(&throttling->began, g_hash_table_unref);
}

static double mean(u64 sum, u64 count)
{
    return count ? (double)sum / (double)count : 0;
}

/* Assumes that stops of unknown length were as long as the others. */
double throttling_stopped_ns(const Throttling *throttling)
{
    return mean(throttling->timed_ns, throttling->timed) * (double)throttling->times;
}

double throttling_sampled_ns(const Throttling *throttling, const Event *event, u64 samples)
{
    const u64 asked = attr_is_clock(&event->attr)
                          ? MAX(event_interval(event), SHORTEST_CLOCK_PERIOD)
                          : event_interval(event);
    const double interval =
        asked ? (double)asked : mean(throttling->steady_ns, throttling->steady_samples);
    return (double)throttling->steady_ns +
           interval * (double)(samples - throttling->steady_samples);
}
