#include "commands/diff/time_heading.h"

#include "base/text.h"
#include "commands/diff/wall_times.h"
#include "fields/place_text.h"
#include "profile/waits/idle_threads.h"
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

static void write_name(const Heading *heading, const char *name, size_t recording)
{
    text_untrusted(heading->out, name);
    if (heading->comparison->count > 2)
        g_string_append_printf(heading->out, ", recording %zu", recording);
    text_add(heading->out, ": ");
}

static void write_both(const Heading *heading, const Change *before, const Change *after)
{
    amount_write(heading->style, change_period(before), heading->out);
    amount_write(heading->style, change_period(after), g_string_append(heading->out, " -> "));
}

static void write_change(const Heading *heading, const Change *before, const Change *after)
{
    const u64 earlier = change_period(before), later = change_period(after);
    GString *out = heading->out;
    write_both(heading, before, after);
    if (!after->is_significant) {
        text_add(out, noise_is_slight((double)earlier, (double)later)
                          ? ", the same\n"
                          : ", which may be noise (record for longer)\n");
        return;
    }
    const char *colour = change_colour(heading->style, before, after);
    g_string_append_printf(out, ", %s", colour ?: "");
    change_write(before, after, out);
    g_string_append_printf(out, "%s (", colour ? "\033[m" : "");
    amount_write(heading->style, MAX(earlier, later) - MIN(earlier, later), out);
    text_add(out, later > earlier ? " more)\n" : " less)\n");
}

static void write_total(const Heading *heading, size_t recording)
{
    const ComparedEvent *compared = heading->compared;
    write_name(heading, table_name(heading->comparison->histograms[0], compared->tables[0]),
               recording);
    write_change(heading, &compared->totals[0], &compared->totals[recording]);
}

static void write_wall_times(const Heading *heading, size_t recording)
{
    const WallTimes *before = heading->compared->wall, *after = before + recording;
    write_name(heading, wall_times_elapsed_name(after), recording);
    write_change(heading, &before->elapsed, &after->elapsed);
    write_name(heading, "CPU time", recording);
    write_change(heading, &before->running, &after->running);
    if (!wall_times_show_runnable(before, after))
        return;
    write_name(heading, "waiting for a CPU", recording);
    write_both(heading, &before->runnable, &after->runnable);
    text_add(heading->out, ", which depends on the machine's load\n");
}

static void write_states(const Heading *heading, size_t recording)
{
    GString *out = heading->out;
    const WallTimes *times = &heading->compared->wall[recording];
    amount_write(heading->style, change_period(&times->running), out);
    amount_write(heading->style, times->sleeping, g_string_append(out, " running, "));
    amount_write(heading->style, change_period(&times->runnable),
                 g_string_append(out, " sleeping, "));
    text_add(out, " runnable");
    if (heading->compared->tables[recording]->idle_period)
        idle_threads_write(heading->comparison->histograms[recording]->profile->idle_threads,
                           g_string_append(out, "; left out: "));
}

static bool leaves_out_idle(const Heading *heading)
{
    for (size_t i = 0; i < heading->comparison->count; i++)
        if (heading->compared->tables[i] && heading->compared->tables[i]->idle_period)
            return true;
    return false;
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
    if (table && heading->compared->wall) {
        write_states(heading, recording);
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
            (compared->wall ? write_wall_times : write_total)(&heading, i);
    for (size_t i = 0; i < comparison->count; i++)
        write_recording(&heading, i);
    if (compared->wall)
        g_string_append_printf(out, "  The rows have wall-clock time, summed over threads.%s\n",
                               leaves_out_idle(&heading) ? " --idle counts the idle ones." : "");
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
