#include "ui/report/sample_rate_text.h"

#include "base/text.h"
#include "ui/loss_text.h"

enum { RULE_WIDTH = 79 };

static u64 rate_of(SampleRate rate)
{
    return (u64)(percent_of(rate.samples, rate.ns) / 100 * NS_PER_SECOND + 0.5);
}

void sample_rate_write_briefly(SampleRate rate, GString *out)
{
    g_string_append_printf(out, ", %" PRIu64 " a second", rate_of(rate));
    if (rate.lost)
        g_string_append_printf(out, ", %" PRIu64 " lost", rate.lost);
    if (rate.divisor > 1)
        g_string_append_printf(out, ", rate lowered to 1/%" PRIu64, rate.divisor);
    if (rate.throttled_percent >= LEAST_THROTTLED_PERCENT)
        g_string_append_printf(out, ", about %d%% throttled",
                               rounded_share(rate.throttled_percent));
}

void sample_rate_write_heading(SampleRate rate, const Session *session, const GPtrArray *events,
                               const char *target, GString *out)
{
    const Event *first = events->pdata[0];
    g_string_append_printf(out, "\n   PerfTop:%8" PRIu64 " irqs/sec  kernel:%5.1f%%  exact:%5.1f%%",
                           rate_of(rate), percent_of(rate.kernel_samples, rate.samples),
                           percent_of(rate.exact_samples, rate.samples));
    g_string_append_printf(out, " lost: %" PRIu64 "/%" PRIu64 " [%" PRIu64 "%s ", rate.lost,
                           record_stats_lost(&session->stats), first->attr.period,
                           first->attr.flags & ATTR_FREQ ? "Hz" : "");
    FOR_EACH_POINTER(Event, event, events)
        g_string_append_printf(out, "%s%s", event == first ? "" : "/", event->name);
    g_string_append_printf(out, "],  (%s)\n", target);
    if (rate.throttled_percent >= LEAST_THROTTLED_PERCENT)
        g_string_append_printf(out, "   Throttled: an estimated %d%% was not sampled\n",
                               rounded_share(rate.throttled_percent));
    if (rate.divisor > 1)
        g_string_append_printf(out, "   Rate: lowered to 1/%" PRIu64 ", to lose no samples\n",
                               rate.divisor);
    text_repeat(out, '-', RULE_WIDTH);
    text_char(out, '\n');
}
