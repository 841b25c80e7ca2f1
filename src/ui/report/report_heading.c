#include "ui/report/report_heading.h"

#include "base/text.h"
#include "fields/place_text.h"
#include "profile/waits/idle_threads.h"
#include "ui/loss_text.h"

/* Nearly every recording has a few bad samples, from a thread's first or last moments. A problem
 * with a smaller share than this gets no note. */
#define LEAST_PROBLEM_PERCENT 1.0
enum { MOST_REASONS = 4 };

void report_heading_write(const Histogram *histogram, GString *out)
{
    const RecordStats *stats = &histogram->profile->session->stats;
    const u64 lost = record_stats_lost(stats);
    FOR_EACH(Field, key, histogram->query->keys) {
        const char *value = query_fixed_value(histogram->query, key);
        if (value)
            g_string_append_printf(out, "# %s: %s\n", key->name, value);
    }
    g_string_append_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n", lost);
    if (lost)
        g_string_append_printf(out, "#  %6.2f%% of all: %s (%s)\n",
                               percent_of(lost, lost + stats->records[PERF_RECORD_SAMPLE]),
                               loss_cause(stats), loss_advice(stats));
    if (lost && histogram->query->profile.needs & NEEDS_PARALLELISM)
        text_add(out,
                 "# Latency and parallelism are estimates, as switches may have been lost too\n");
    g_autoptr(GArray) throttled = session_throttled(histogram->profile->session);
    FOR_EACH(Throttled, event, throttled) {
        if (throttled_matters(event)) {
            throttled_write(event, g_string_append(out, "# "));
            text_char(out, '\n');
        }
    }
    text_add(out, "#\n");
}

static void write_sample_count(GString *out, u64 count)
{
    const char *unit = " KMG";
    for (; count > 1000 && unit[1]; unit++)
        count /= 1000;
    g_string_append_printf(out, "Samples: %" PRIu64 "%c", count, *unit);
}

static void write_event_names(GString *out, const HistogramTable *table)
{
    const char *group = table->events->len > 1 ? table->group_name : NULL;
    text_add(out, table->events->len > 1 ? " of events '" : " of event '");
    if (group) {
        text_untrusted(out, *group ? group : "anon group");
        text_add(out, " { ");
    }
    FOR_EACH_POINTER(Event, event, table->events)
        g_string_append_printf(out, "%s%s", event == table_event(table) ? "" : ", ", event->name);
    text_add(out, group ? " }'" : "'");
}

/* Rounded here, as printf would round some halves down. */
static double seconds(u64 ns)
{
    const u64 ms = (ns + NS_PER_MS / 2) / NS_PER_MS;
    return (double)ms / 1000;
}

static void write_wall_time(GString *out, const Event *clock, const HistogramTable *table)
{
    static const char *const meanings[WAIT_KINDS] = {"on a CPU", "blocked", "waiting for a CPU"};
    g_string_append_printf(out, "# Wall-clock time, summed over threads: %.3f s",
                           seconds(table->period));
    for (WaitKind kind = WAIT_NONE; kind < WAIT_KINDS; kind++) {
        const u64 ns = table->period_by_wait[kind];
        g_string_append_printf(out, "\n#  %6.2f%% %-8s  %.3f s %s", percent_of(ns, table->period),
                               wait_kind_name(kind), seconds(ns), meanings[kind]);
        if (kind == WAIT_NONE && clock->attr.flags & ATTR_EXCLUDE_KERNEL)
            text_add(out, ", not counting time in the kernel, which was not sampled");
    }
    text_char(out, '\n');
}

static void write_idle_threads(const Profile *profile, const HistogramTable *table, GString *out)
{
    if (!table->idle_period)
        return;
    idle_threads_write(profile->idle_threads, g_string_append(out, "# Left out: "));
    g_string_append_printf(out, ", for %.3f s (--idle shows them)\n", seconds(table->idle_period));
}

static void add_note(GPtrArray *notes, const HistogramTable *table, unsigned kind,
                     const char *title)
{
    QualityProblem all = {0};
    FOR_EACH(QualityProblem, problem, table->problems) {
        all.samples += problem->kind == kind ? problem->samples : 0;
        all.period += problem->kind == kind ? problem->period : 0;
    }
    if (table->shows_every_problem ? !all.samples
                                   : percent_of(all.period, table->period) < LEAST_PROBLEM_PERCENT)
        return;
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%s: %" PRIu64 " (%.2f%%)", title, all.samples,
                    percent_of(all.period, table->period));
    unsigned shown = 0;
    FOR_EACH(QualityProblem, problem, table->problems) {
        const double share = percent_of(problem->period, table->period);
        const bool is_minor = shown == MOST_REASONS || (shown && share < LEAST_PROBLEM_PERCENT);
        if (problem->kind != kind || (is_minor && !table->shows_every_problem))
            continue;
        g_autofree char *reason = quality_problem_reason(problem);
        g_string_append_printf(out, "\n %6.2f%%", share);
        if (problem->binary)
            g_string_append_printf(out, " in %s", problem->binary->short_name);
        text_untrusted(g_string_append(out, ": "), reason);
        shown++;
    }
    g_ptr_array_add(notes, g_string_free(out, false));
}

GPtrArray *table_notes(const HistogramTable *table)
{
    GPtrArray *notes = POINTERS_FREED_BY(g_free);
    add_note(notes, table, PROBLEM_UNNAMED, "Samples without a name");
    add_note(notes, table, PROBLEM_CUT, "Stacks cut short");
    add_note(notes, table, PROBLEM_GAP, "Stacks that lack some callers in their middle");
    add_note(notes, table, PROBLEM_STACKLESS, "Waits without a stack");
    add_note(notes, table, PROBLEM_WAKEUP, "Waits whose wake-up was not seen");
    add_note(notes, table, PROBLEM_ADDRESSLESS, "Samples whose data address is unknown");
    return notes;
}

void table_notes_write(const HistogramTable *table, const char *margin, GString *out)
{
    g_autoptr(GPtrArray) notes = table_notes(table);
    FOR_EACH_POINTER(char, note, notes)
        for (char *rest = note, *line; (line = strsep(&rest, "\n"));)
            g_string_append_printf(out, "%s%s\n", margin, line);
}

void estimate_write_shares(const u64 by_certainty[CERTAINTY_COUNT], GString *out)
{
    u64 all = 0;
    for (AddressCertainty certainty = ADDRESS_ESTIMATED; certainty < CERTAINTY_COUNT; certainty++)
        all += by_certainty[certainty];
    const u64 known = by_certainty[ADDRESS_ESTIMATED], none = by_certainty[ADDRESS_NONE];
    g_string_append_printf(out,
                           "Estimated from the clock, and weighted by time: %.2f%% at known "
                           "addresses, %.2f%% unknown, %.2f%% at no access",
                           percent_of(known, all), percent_of(all - known - none, all),
                           percent_of(none, all));
}

static void write_weight(const Query *query, const HistogramTable *table, GString *out)
{
    if (query->is_of_accesses && event_is_estimated(table_event(table)))
        estimate_write_shares(table->period_by_certainty, out);
    else
        g_string_append_printf(out, "%s: %" PRIu64,
                               query->profile.weighs_latency ? "Total weight "
                                                             : "Event count (approx.)",
                               table->period);
}

static void write_sort_order(const Query *query, GString *out)
{
    const char *before = "# Sort order   : ";
    FOR_EACH(Field, key, query->keys) {
        g_string_append_printf(out, "%s%s", before, key->name);
        before = ",";
    }
    text_add(out, query->keys->len ? "\n" : "");
}

void event_parts_write(const Histogram *histogram, const Event *event, GString *out)
{
    g_autoptr(GPtrArray) parts = histogram_parts(histogram, event);
    const u64 whole = histogram->table_of[event->index]->totals[histogram->member_of[event->index]];
    FOR_EACH_POINTER(Event, part, parts)
        g_string_append_printf(out, "%s%.2f%% %s", part == parts->pdata[0] ? "" : ", ",
                               percent_of(histogram->weight_of[part->index].period, whole),
                               part->name);
}

static void write_kinds_of_core(const Histogram *histogram, const HistogramTable *table,
                                GString *out)
{
    FOR_EACH_POINTER(Event, event, table->events) {
        g_autoptr(GString) parts = g_string_new(NULL);
        event_parts_write(histogram, event, parts);
        if (parts->len)
            g_string_append_printf(out, "# Kinds of core: %s\n", parts->str);
    }
}

void table_heading_write(const Histogram *histogram, const HistogramTable *table, GString *out)
{
    const Query *query = histogram->query;
    write_sample_count(g_string_append(out, "# "), table->samples);
    if (query->clock) {
        text_add(out, " of running and waiting\n");
        write_wall_time(out, query->clock, table);
        write_idle_threads(histogram->profile, table, out);
    } else {
        write_event_names(out, table);
        write_weight(query, table, g_string_append(out, "\n# "));
        text_char(out, '\n');
        write_kinds_of_core(histogram, table, out);
        if (query->options.memory.is_on)
            write_sort_order(query, out);
    }
    if (table->graph_lender)
        g_string_append_printf(out, "# Call graphs are those of '%s', with shares of its total\n",
                               table_event(table->graph_lender)->name);
    table_notes_write(table, "# ", out);
    text_add(out, "#\n");
}

void table_title_write(const Query *query, const HistogramTable *table, GString *out)
{
    write_sample_count(out, table->samples);
    if (!query->clock) {
        write_event_names(out, table);
        write_weight(query, table, g_string_append(out, ", "));
        return;
    }
    g_string_append_printf(out, ", Wall-clock time: %.3f s", seconds(table->period));
    for (WaitKind kind = WAIT_NONE; kind < WAIT_KINDS; kind++)
        g_string_append_printf(out, ", %.2f%% %s",
                               percent_of(table->period_by_wait[kind], table->period),
                               wait_kind_name(kind));
    if (table->idle_period)
        g_string_append_printf(out, ", without %.3f s idle", seconds(table->idle_period));
}
