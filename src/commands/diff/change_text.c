#include "commands/diff/change_text.h"

#include "base/text.h"
#include "commands/diff/time_changes.h"

/* Times are in milliseconds unless the baseline has this many seconds. */
#define LONG_SECONDS 100.0

ChangeStyle change_style_for(const Comparison *comparison, const ComparedEvent *compared,
                             bool uses_colour)
{
    const double time = time_per_period(comparison, compared);
    const double total = time * (double)compared->totals[0].amount.weight.period;
    return (ChangeStyle){.time_per_period = time,
                         .is_in_seconds = total >= LONG_SECONDS * NS_PER_SECOND,
                         .uses_colour = uses_colour};
}

void amount_write(const ChangeStyle *style, u64 period, GString *out)
{
    const double time = (double)period * style->time_per_period;
    if (style->time_per_period == 0) {
        text_unsigned(out, period, 0);
    } else if (style->is_in_seconds) {
        text_decimal(out, time / NS_PER_SECOND, 3);
        text_add(out, " s");
    } else {
        text_decimal(out, time / NS_PER_MS, 1);
        text_add(out, " ms");
    }
}

void change_write(const Change *before, const Change *after, GString *out)
{
    const u64 earlier = change_period(before), later = change_period(after);
    if (!earlier && !later)
        return;
    if (!after->is_significant)
        text_add(out, noise_is_slight((double)earlier, (double)later) ? "same" : "noise");
    else if (!earlier || !later)
        text_add(out, later ? "new" : "gone");
    else /* -100% would say that nothing is left */
        g_string_append_printf(out, "%+.0f%%", MAX(after->percent, -99));
}

const char *change_colour(const ChangeStyle *style, const Change *before, const Change *after)
{
    if (!style->uses_colour || !after->is_significant)
        return NULL;
    return change_period(after) > change_period(before) ? "\033[31m" : "\033[32m";
}
