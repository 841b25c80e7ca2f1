#include "ui/loss_text.h"

#include "base/text.h"

const char *loss_advice(const RecordStats *stats)
{
    return stats->lost_copies_of_hits ? "record with a larger -m, or with --call-graph fp"
           : stats->lost_records      ? "record with a larger -m or a lower -F"
                                      : "record with a lower -F";
}

/* The kernel writes a LOST record when a ring buffer was full. It also drops samples for other
 * reasons. */
const char *loss_cause(const RecordStats *stats)
{
    return stats->lost_records ? "the buffers were full" : "the kernel dropped them";
}

bool throttled_matters(const Throttled *throttled)
{
    /* The kernel unthrottles an event at the next tick. */
    const double most_ns = (double)throttled->times * LONGEST_TICK;
    return throttled_has_share(throttled)
               ? throttled_percent(throttled) >= LEAST_THROTTLED_PERCENT
               : 100 * most_ns >= LEAST_THROTTLED_PERCENT * throttled->sampled_ns;
}

void throttled_write(const Throttled *throttled, GString *out)
{
    g_string_append_printf(out, "%s was throttled %" PRIu64 " time%s", throttled->name,
                           throttled->times, plural(throttled->times));
    if (throttled->first_rate)
        g_string_append_printf(out, ", to %" PRIu64 " samples a second", throttled->first_rate);
    if (throttled->last_rate < throttled->first_rate)
        g_string_append_printf(out, " and later to %" PRIu64, throttled->last_rate);
    if (throttled_has_share(throttled))
        g_string_append_printf(out, ", so an estimated %d%%",
                               rounded_share(throttled_percent(throttled)));
    else
        text_add(out, ", so an unknown share");
    text_add(out, " of it was not sampled (use a lower -F or a larger -c, or raise "
                  "kernel.perf_event_max_sample_rate)");
}

char *unrecorded_children_warning(u64 unrecorded, u64 recorded)
{
    enum { LEAST_PERCENT = 10 };
    if (percent_of(unrecorded, unrecorded + recorded) < LEAST_PERCENT)
        return NULL;
    GString *out = g_string_new("the process's children ran for ");
    text_duration_in_words(out, unrecorded);
    text_add(out, ", and were not recorded (add --descendants, or use perch run -p)");
    return g_string_free(out, false);
}
