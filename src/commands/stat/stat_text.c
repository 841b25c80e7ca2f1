/* `stat`'s rows for people, laid out as perf's are. */
#include "commands/stat/stat_layout.h"

#include "base/text.h"

#include <locale.h>
#include <math.h>

enum {
    STAMP_WIDTH = 16,
    VALUE_WIDTH = 18,
    LEAST_UNIT_WIDTH = 4,
    LEAST_NAME_WIDTH = 32,
    FIGURE_WIDTH = 35,
    PERCENT_PER_MARK = 5
};

typedef struct {
    int label, unit, name, cgroup;
    locale_t locale;
} Columns;

static Columns measure(const StatBlock *block)
{
    Columns columns = {block->aggregation->options.split == SPLIT_THREAD ? 25 : 10,
                       LEAST_UNIT_WIDTH, LEAST_NAME_WIDTH};
    FOR_EACH(CountRow, row, block->rows) {
        const EventSpec *spec = row->line->spec;
        columns.label = MAX(columns.label, text_width(row->part->label));
        columns.unit = MAX(columns.unit, text_width(spec->unit ?: ""));
        columns.name = MAX(columns.name, text_width(row->line->name));
        columns.cgroup = MAX(columns.cgroup, text_width(spec->cgroup ?: ""));
    }
    return columns;
}

static void add_cell(GString *out, const char *text, int width)
{
    const size_t start = out->len;
    text_untrusted(out, text ?: "");
    text_align(out, start, width);
    text_char(out, ' ');
}

static void add_part(const StatBlock *block, const Columns *columns, const char *label,
                     const char *cpus, GString *out)
{
    const Split split = block->aggregation->options.split;
    if (split != SPLIT_NONE)
        add_cell(out, label, split == SPLIT_THREAD ? columns->label : -columns->label);
    if (split_counts_cpus(split))
        add_cell(out, cpus, 4);
}

/* Only the count follows the user's locale, as that is where grouped digits help. */
static void add_value(const Columns *columns, const CountRow *row, GString *out)
{
    const locale_t before = uselocale(columns->locale);
    g_autofree char *local = g_strdup_printf("%'.*f", count_row_decimals(row), row->value);
    uselocale(before);
    const char *text = row->is_continued ? "" : isnan(row->value) ? count_row_absence(row) : local;
    const int width = g_utf8_validate(text, -1, NULL) ? text_width(text) : (int)strlen(text);
    g_string_append_printf(out, "%*s%s ", MAX(VALUE_WIDTH - width, 0), "", text);
}

static void add_figure(const Figure *figure, GString *out)
{
    if (isnan(figure->value))
        g_string_append_printf(out, "# %8s ", "n/a");
    else if (figure->decimals == 2 && !figure->name)
        g_string_append_printf(out, "# %7.2f%c ", figure->value, figure->is_percentage ? '%' : ' ');
    else
        g_string_append_printf(out, "# %8.*f ", figure->decimals, figure->value);
    g_autofree char *title = figure_title(figure);
    text_untrusted(out, title);
}

static void end_line(GString *out)
{
    while (out->len && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    text_char(out, '\n');
}

static void write_row(const StatBlock *block, const Columns *columns, const CountRow *row,
                      GString *out)
{
    const bool is_whole = !row->is_continued;
    g_autofree char *cpus = g_strdup_printf("%u", row->cell->cpu_count);
    if (block->stamp)
        add_cell(out, block->stamp, STAMP_WIDTH);
    add_part(block, columns, row->part->label, cpus, out);
    add_value(columns, row, out);
    add_cell(out, is_whole ? row->line->spec->unit : NULL, -columns->unit);
    add_cell(out, is_whole ? row->line->name : NULL, -columns->name);
    if (block->has_cgroups)
        add_cell(out, row->line->spec->cgroup, -columns->cgroup);
    const size_t start = out->len;
    if (row->has_figure)
        add_figure(&row->figure, out);
    text_align(out, start, -FIGURE_WIDTH);
    if (is_whole && row->spread > 0)
        g_string_append_printf(out, "  ( +-%6.2f%% )", row->spread);
    if (is_whole && row->running_share < 99.995)
        g_string_append_printf(out, "  (%.2f%%)", row->running_share);
    end_line(out);
}

void stat_text_write_rows(const StatBlock *block, GString *out)
{
    Columns columns = measure(block);
    columns.locale = block->style->groups_digits ? newlocale(LC_NUMERIC_MASK, "", NULL) : NULL;
    FOR_EACH(CountRow, row, block->rows)
        write_row(block, &columns, row, out);
    if (columns.locale)
        freelocale(columns.locale);
}

void stat_text_write_interval_heading(const StatBlock *block, GString *out)
{
    const Columns columns = measure(block);
    g_string_append_printf(out, "#%*s ", STAMP_WIDTH - 1, "time");
    add_part(block, &columns, split_name(block->aggregation->options.split), "cpus", out);
    g_string_append_printf(out, "%*s %-*s events\n", VALUE_WIDTH, "counts", columns.unit, "unit");
}

static void write_table(const Aggregation *aggregation, GString *out)
{
    const double mean = aggregation->duration.mean;
    text_add(out, "       # Table of individual measurements:\n");
    FOR_EACH(double, duration, aggregation->durations) {
        g_string_append_printf(out, "%18.9f (%+.9f) ", *duration / NS_PER_SECOND,
                               (*duration - mean) / NS_PER_SECOND);
        text_repeat(out, '#',
                    1 + (i64)CLAMP(100 * (*duration / mean - 1) / PERCENT_PER_MARK, 0, 40));
        text_char(out, '\n');
    }
    text_add(out, "\n       # Final result:\n");
}

static void write_times(const StatBlock *block, const CountSet *last, GString *out)
{
    const Average *duration = &block->aggregation->duration;
    if (block->style->shows_table)
        write_table(block->aggregation, out);
    g_string_append_printf(out, "%18.9f ", duration->mean / NS_PER_SECOND);
    if (block->has_spread) {
        g_string_append_printf(out, "+- %.9f seconds time elapsed  ( +-%6.2f%% )\n",
                               average_error(duration) / NS_PER_SECOND,
                               duration->mean > 0 ? 100 * average_error(duration) / duration->mean
                                                  : 0);
        return;
    }
    text_add(out, "seconds time elapsed\n");
    if (last->has_usage)
        g_string_append_printf(out, "\n%18.9f seconds user\n%18.9f seconds sys\n",
                               (double)last->user_time / NS_PER_SECOND,
                               (double)last->system_time / NS_PER_SECOND);
}

static void write_advice(const StatBlock *block, GString *out)
{
    bool has_starved_group = false, lacks_kernel = false;
    FOR_EACH(CountRow, row, block->rows) {
        const EventSpec *spec = row->line->spec;
        /* On a hybrid processor, the thread may simply not have run on that kind of core. */
        const bool is_on_one_kind =
            event_spec_is_in_core(spec) && g_str_has_prefix(spec->pmu->name, "cpu_");
        has_starved_group |= spec->event.group_name && row->cell->enabled > 0 &&
                             row->cell->running == 0 && !is_on_one_kind;
        lacks_kernel |= spec->was_denied_kernel && attr_is_of_scheduler(&spec->event.attr);
    }
    if (has_starved_group)
        text_add(out, "A group never got its counters. Split it, or free one: sysctl "
                      "kernel.nmi_watchdog=0\n\n");
    if (lacks_kernel)
        text_add(out, "Switches and migrations happen in the kernel. To count them: sysctl "
                      "kernel.perf_event_paranoid=1\n\n");
}

void stat_text_write_report(const StatBlock *block, const char *subject, const CountSet *last,
                            GString *out)
{
    text_add(out, "\n Performance counter stats for ");
    text_untrusted(out, subject);
    if (block->has_spread)
        g_string_append_printf(out, " (%u runs)", block->aggregation->durations->len);
    text_add(out, ":\n\n");
    if (block->style->only_figures)
        stat_columns_write(block, true, out);
    else
        stat_text_write_rows(block, out);
    text_add(out, block->rows->len ? "\n" : "");
    write_times(block, last, out);
    text_char(out, '\n');
    write_advice(block, out);
}
