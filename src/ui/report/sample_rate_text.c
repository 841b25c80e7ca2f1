#include "ui/report/sample_rate_text.h"

#include "base/text.h"
#include "profile/histogram.h"
#include "ui/throttle_text.h"

enum { RULE_WIDTH = 79 };

static u64 rate_of(Pace pace)
{
    return (u64)(percent_of(pace.samples, pace.ns) / 100 * NS_PER_SECOND + 0.5);
}

void pace_write_briefly(Pace pace, GString *out)
{
    g_string_append_printf(out, ", %" PRIu64 " a second", rate_of(pace));
    if (pace.lost)
        g_string_append_printf(out, ", %" PRIu64 " lost", pace.lost);
    if (pace.throttled_percent >= LEAST_THROTTLED_PERCENT)
        g_string_append_printf(out, ", about %d%% throttled",
                               rounded_share(pace.throttled_percent));
}

static void write_share(const char *name, u64 part, u64 whole, GString *out)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(
        out, "  %s:%s%%", name,
        g_ascii_formatd(digits, sizeof digits, "%5.1f", percent_of(part, whole)));
}

void pace_write_heading(Pace pace, const Session *session, const GPtrArray *events,
                        const char *target, GString *out)
{
    const Event *first = events->pdata[0];
    g_string_append_printf(out, "\n   PerfTop:%8" PRIu64 " irqs/sec", rate_of(pace));
    write_share("kernel", pace.kernel_samples, pace.samples, out);
    write_share("exact", pace.exact_samples, pace.samples, out);
    g_string_append_printf(out, " lost: %" PRIu64 "/%" PRIu64 " [%" PRIu64 "%s ", pace.lost,
                           census_lost(&session->census), first->attr.period,
                           first->attr.flags & ATTR_FREQ ? "Hz" : "");
    FOR_EACH_POINTER(Event, event, events)
        g_string_append_printf(out, "%s%s", event == first ? "" : "/", event->name);
    g_string_append_printf(out, "],  (%s)\n", target);
    if (pace.throttled_percent >= LEAST_THROTTLED_PERCENT)
        g_string_append_printf(out, "   Throttled: an estimated %d%% was not sampled\n",
                               rounded_share(pace.throttled_percent));
    text_repeat(out, '-', RULE_WIDTH);
    text_char(out, '\n');
}
