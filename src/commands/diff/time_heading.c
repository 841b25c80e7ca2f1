#include "commands/diff/time_heading.h"

#include "base/text.h"
#include "commands/diff/thread_times.h"
#include "fields/place_text.h"
#include "ui/report/report_heading.h"

typedef struct {
    const Comparison *comparison;
    const ComparedEvent *compared;
    const ChangeStyle *style;
    GString *out;
} Heading;

static void write_path(const Histogram *histogram, GString *out)
{
    text_untrusted(out, reader_path(histogram->profile->session->reader));
}

static void write_total(const Heading *heading, size_t recording)
{
    const ComparedEvent *compared = heading->compared;
    const Change *before = &compared->totals[0], *after = &compared->totals[recording];
    const u64 old = before->amount.weight.period, new = after->amount.weight.period;
    GString *out = heading->out;
    text_untrusted(out, table_name(heading->comparison->histograms[0], compared->tables[0]));
    if (heading->comparison->count > 2)
        g_string_append_printf(out, ", recording %zu", recording);
    amount_write(heading->style, old, g_string_append(out, ": "));
    amount_write(heading->style, new, g_string_append(out, " -> "));
    if (!after->is_significant) {
        text_add(out, noise_is_slight((double)old, (double)new)
                          ? ", the same\n"
                          : ", which may be noise (record for longer)\n");
        return;
    }
    const char *colour = change_colour(heading->style, before, after);
    g_string_append_printf(out, ", %s", colour ?: "");
    change_write(before, after, out);
    g_string_append_printf(out, "%s (", colour ? "\033[m" : "");
    amount_write(heading->style, MAX(old, new) - MIN(old, new), out);
    text_add(out, new > old ? " more)\n" : " less)\n");
}

static void write_states(const Heading *heading, const Profile *profile,
                         const HistogramTable *table)
{
    GString *out = heading->out;
    const WallTimes times = wall_times_of(profile, table);
    u64 all = 0;
    for (WaitKind kind = WAIT_NONE; kind < WAIT_KINDS; kind++) {
        all += times.by_state[kind];
        amount_write(heading->style, times.by_state[kind], g_string_append(out, kind ? ", " : ""));
        g_string_append_printf(out, " %s", wait_kind_name(kind));
    }
    if (times.longest_thread < all)
        amount_write(heading->style, times.longest_thread,
                     g_string_append(out, "; longest thread "));
}

static void write_recording(const Heading *heading, size_t recording)
{
    const Histogram *histogram = heading->comparison->histograms[recording];
    const HistogramTable *table = heading->compared->tables[recording];
    const u64 samples = heading->compared->totals[recording].amount.weight.samples;
    const char *baseline_event = table_event(heading->compared->tables[0])->name;
    GString *out = heading->out;
    if (recording && heading->comparison->count > 2)
        g_string_append_printf(out, "  after/%zu ", recording);
    else
        text_add(out, recording ? "  after   " : "  before  ");
    write_path(histogram, out);
    text_add(out, ": ");
    if (table && histogram->query->clock) {
        write_states(heading, histogram->profile, table);
    } else {
        g_string_append_printf(out, "%" PRIu64 " sample%s", samples, plural(samples));
        if (table && !str_equal(table_event(table)->name, baseline_event))
            text_untrusted(g_string_append(out, " of "), table_event(table)->name);
    }
    text_add(out, table && samples < table->samples ? ", after filtering\n" : "\n");
}

void time_heading_write(const Comparison *comparison, const ComparedEvent *compared,
                        const ChangeStyle *style, GString *out)
{
    const Heading heading = {
        .comparison = comparison, .compared = compared, .style = style, .out = out};
    for (size_t i = 1; i < comparison->count; i++)
        if (compared->tables[i])
            write_total(&heading, i);
    for (size_t i = 0; i < comparison->count; i++)
        write_recording(&heading, i);
    if (comparison->histograms[0]->query->clock)
        text_add(out, "  Times are summed over threads.\n");
    else if (style->time_per_period > 0 && !table_is_of_time(compared->tables[0]))
        g_string_append_printf(out, "  Times are estimated from cycles, at %.2f GHz.\n",
                               1 / style->time_per_period);
    text_char(out, '\n');
}

void time_notes_write(const Comparison *comparison, const ComparedEvent *compared, GString *out)
{
    for (size_t i = 0; i < comparison->count; i++) {
        g_autoptr(GString) notes = g_string_new(NULL);
        if (compared->tables[i])
            table_notes_write(compared->tables[i], "  ", notes);
        if (!notes->len)
            continue;
        write_path(comparison->histograms[i], g_string_append(out, "\nIn "));
        g_string_append_printf(out, ":\n%s", notes->str);
    }
}
