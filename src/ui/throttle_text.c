#include "ui/throttle_text.h"

#include "base/text.h"

bool throttled_matters(const Throttled *throttled)
{
    /* No stop outlasts a tick. */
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
