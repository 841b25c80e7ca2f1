#include "output/diff_verdict.h"

#include "analysis/growth.h"
#include "base/text.h"
#include "output/terminal.h"

enum { FEW_SAMPLES = 100 };

void diff_tell_of_left_out(const Comparison *comparison)
{
    FOR_EACH_POINTER(Event, event, comparison->left_out)
        terminal_say("warning: %s is left out, since no other recording has a table to match it",
                     event->name);
}

static void tell_of_growth(const Comparison *comparison, const Growth *growth)
{
    const Change *change = growth->change;
    g_autoptr(GString) text = g_string_new(growth->is_real ? "--fail-above:" : "note:");
    for (guint key = 0; key < comparison->histograms[0]->query->keys->len; key++)
        g_string_append_printf(text, " %s", change->cells[key]);
    const Portion portions[] = {change->sides[0].portion, change->sides[growth->recording].portion};
    for (size_t i = 0; i < G_N_ELEMENTS(portions); i++) {
        text_add(text, i ? " to " : " went from ");
        if (comparison->options.computation.kind <= BY_DELTA)
            text_percent(text, portion_percent(portions[i]), 0);
        else
            text_unsigned(text, portions[i].part.period, 0);
    }
    terminal_say("%s of %s%s", text->str, table_event(growth->contrast->tables[0])->name,
                 growth->is_real ? "" : ", but passes, since its own count has hardly grown");
}

/* What a pass does not rule out. */
static void tell_of_doubts(const Comparison *comparison, const Contrast *contrast, double points)
{
    const char *event = table_event(contrast->tables[0])->name;
    for (size_t i = 0; i < comparison->count; i++) {
        const double change = contrast_change_of_whole(contrast, i);
        if (contrast->tables[i] && contrast->tables[i]->samples < FEW_SAMPLES)
            terminal_say(
                "warning: recording %zu has too few samples of %s to show any but a great change",
                i, event);
        else if (change > points && comparison->options.computation.kind <= BY_DELTA)
            terminal_say(
                "note: all of %s grew by %.0f%%, which shares do not show (-c ratio judges counts)",
                event, change);
    }
}

bool diff_tell_of_growth(const Comparison *comparison, double points)
{
    g_autoptr(GArray) growths = growths_find(comparison, points);
    bool has_grown = false;
    FOR_EACH(Growth, growth, growths) {
        tell_of_growth(comparison, growth);
        has_grown |= growth->is_real;
    }
    FOR_EACH(Contrast, contrast, comparison->contrasts)
        if (!has_grown && contrast_is_judged(comparison, contrast))
            tell_of_doubts(comparison, contrast, points);
    return has_grown;
}
