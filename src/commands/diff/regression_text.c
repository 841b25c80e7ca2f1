#include "commands/diff/regression_text.h"

#include "base/text.h"
#include "ui/terminal.h"

enum { MOST_TOLD = 10 };

void diff_tell_of_left_out(const Comparison *comparison)
{
    FOR_EACH_POINTER(Event, event, comparison->left_out)
        terminal_say("warning: %s is left out, since no other recording has a table to match it",
                     event->name);
}

static void write_amount(const Table *table, u64 period, GString *out)
{
    if (table_is_of_time(table))
        g_string_append_printf(out, "%" PRIu64 ".%" PRIu64 " ms", period / NS_PER_MS,
                               period % NS_PER_MS / (NS_PER_MS / 10));
    else
        text_unsigned(out, period, 0);
}

static void tell_of_growth(const Comparison *comparison, const Regression *growth)
{
    const Table *table = growth->contrast->tables[0];
    g_autoptr(GString) text = g_string_new(growth->name ?: "the whole");
    text_add(text, growth->has_callees ? ", with its callees, went from " : " went from ");
    write_amount(table, growth->before, text);
    text_add(text, " to ");
    write_amount(table, growth->after, text);
    g_string_append_printf(text, " of %s", table_event(table)->name);
    if (growth->before)
        g_string_append_printf(text, " (%+.0f%%)", percent_of(growth->after, growth->before) - 100);
    if (comparison->count > 2)
        g_string_append_printf(text, " in recording %zu", growth->recording);
    if (growth->is_certain)
        terminal_say("--fail-above: %s", text->str);
    else
        terminal_say("warning: %s, which may be sampling noise", text->str);
}

/* Returns how many there are. */
static guint tell_of_growths(const Comparison *comparison, const GArray *growths, bool are_certain)
{
    guint count = 0;
    FOR_EACH(Regression, growth, growths)
        if (growth->is_certain == are_certain && count++ < MOST_TOLD)
            tell_of_growth(comparison, growth);
    if (count > MOST_TOLD)
        terminal_say("%s: and %u more", are_certain ? "--fail-above" : "warning",
                     count - MOST_TOLD);
    return count;
}

bool diff_tell_of_growth(const Comparison *comparison, Gate gate)
{
    g_auto(Arena) names = {0};
    g_autoptr(GArray) growths = regressions_find(comparison, gate, &names);
    if (tell_of_growths(comparison, growths, true))
        return true;
    if (tell_of_growths(comparison, growths, false))
        terminal_say("warning: --fail-above is inconclusive, and passes (record both sides for "
                     "longer, or with a higher -F)");
    FOR_EACH(Contrast, contrast, comparison->contrasts) {
        const double least = noise_least_detectable(contrast->tables[0]);
        if (contrast_is_judged(comparison, contrast) && least > gate.percent)
            terminal_say("warning: the baseline has too few samples of %s to show a change of "
                         "under %.0f%% (record for longer, or with a higher -F)",
                         table_event(contrast->tables[0])->name, least);
    }
    return false;
}
