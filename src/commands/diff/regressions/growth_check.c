#include "commands/diff/regressions/growth_check.h"

#include "base/text.h"
#include "ui/terminal.h"

enum { MOST_REPORTED = 10 };

static void write_amount(const HistogramTable *table, u64 period, GString *out)
{
    if (table_is_of_time(table))
        g_string_append_printf(out, "%" PRIu64 ".%" PRIu64 " ms", period / NS_PER_MS,
                               period % NS_PER_MS / (NS_PER_MS / 10));
    else
        text_unsigned(out, period, 0);
}

static void report_regression(const Comparison *comparison, const Regression *regression)
{
    const HistogramTable *table = regression->compared->tables[0];
    g_autoptr(GString) text = g_string_new(regression->name ?: "the whole");
    text_add(text, regression->has_callees ? ", with its callees, went from " : " went from ");
    write_amount(table, regression->before, text);
    text_add(text, " to ");
    write_amount(table, regression->after, text);
    g_string_append_printf(text, " of %s", table_event(table)->name);
    if (regression->before)
        g_string_append_printf(text, " (%+.0f%%)",
                               percent_of(regression->after, regression->before) - 100);
    if (comparison->count > 2)
        g_string_append_printf(text, " in recording %zu", regression->recording);
    if (regression->is_certain)
        terminal_say("--fail-above: %s", text->str);
    else
        terminal_say("warning: %s, which may be sampling noise", text->str);
}

/* Reports the certain regressions, or the uncertain ones, and returns their number. */
static guint report_regressions(const Comparison *comparison, const GArray *regressions,
                                bool are_certain)
{
    guint count = 0;
    FOR_EACH(Regression, regression, regressions)
        if (regression->is_certain == are_certain && count++ < MOST_REPORTED)
            report_regression(comparison, regression);
    if (count > MOST_REPORTED)
        terminal_say("%s: and %u more", are_certain ? "--fail-above" : "warning",
                     count - MOST_REPORTED);
    return count;
}

bool growth_check(const Comparison *comparison, GrowthLimit limit)
{
    g_auto(Arena) names = {0};
    g_autoptr(GArray) regressions = regressions_find(comparison, limit, &names);
    if (report_regressions(comparison, regressions, true))
        return false;
    if (report_regressions(comparison, regressions, false))
        terminal_say("warning: --fail-above is inconclusive, and passes (record both sides for "
                     "longer, or with a higher -F)");
    FOR_EACH(ComparedEvent, compared, comparison->events) {
        const double least = noise_least_detectable(compared->tables[0]);
        if (regressions_check_event(comparison, compared) && least > limit.percent)
            terminal_say("warning: the baseline has too few samples of %s to show a change of "
                         "under %.0f%% (record for longer, or with a higher -F)",
                         table_event(compared->tables[0])->name, least);
    }
    return true;
}
