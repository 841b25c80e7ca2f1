/* `stat`'s rows as CSV and as JSON lines. */
#include "commands/stat/stat_layout.h"

#include "base/text.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    GString *out;
    const char *separator;
    bool has_begun;
} CsvLine;

static void start_field(CsvLine *line)
{
    text_add(line->out, line->has_begun ? line->separator : "");
    line->has_begun = true;
}

/* Quoted only if it must be, so that usual lines are as perf writes them. */
void stat_csv_add_text(GString *out, const char *text, const char *separator)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    text_untrusted(safe, text ?: "");
    const bool needs_quotes =
        strchr(safe->str, '"') || (*separator && strstr(safe->str, separator));
    g_string_replace(safe, "\"", "\"\"", 0);
    g_string_append_printf(out, needs_quotes ? "\"%s\"" : "%s", safe->str);
}

static void add_text_field(CsvLine *line, const char *text)
{
    start_field(line);
    stat_csv_add_text(line->out, text, line->separator);
}

static void add_number_field(CsvLine *line, double number, int decimals, const char *suffix)
{
    start_field(line);
    if (!isnan(number))
        g_string_append_printf(line->out, "%.*f%s", decimals, number, suffix);
}

static void write_csv_row(const StatBlock *block, const CountRow *row, GString *out)
{
    const Split split = block->aggregation->options.split;
    const bool is_whole = !row->is_continued;
    CsvLine line = {out, block->style->separator};
    if (block->stamp)
        add_text_field(&line, block->stamp);
    if (split != SPLIT_NONE)
        add_text_field(&line, row->part->label);
    if (split_counts_cpus(split))
        add_number_field(&line, row->cell->cpu_count, 0, "");
    if (is_whole && isnan(row->value))
        add_text_field(&line, count_row_absence(row));
    else
        add_number_field(&line, is_whole ? row->value : NAN, count_row_decimals(row), "");
    add_text_field(&line, is_whole ? row->line->spec->unit : NULL);
    add_text_field(&line, is_whole ? row->line->name : NULL);
    if (block->has_cgroups)
        add_text_field(&line, row->line->spec->cgroup);
    if (block->has_spread)
        add_number_field(&line, is_whole ? row->spread : NAN, 2, "%");
    add_number_field(&line, is_whole ? (double)row->running : NAN, 0, "");
    add_number_field(&line, is_whole ? row->running_share : NAN, 2, "");
    g_autofree char *unit = row->has_figure ? figure_title(&row->figure) : NULL;
    add_number_field(&line, row->has_figure ? row->figure.value : NAN, row->figure.decimals, "");
    add_text_field(&line, unit);
    text_char(out, '\n');
}

void stat_csv_write(const StatBlock *block, GString *out)
{
    FOR_EACH(CountRow, row, block->rows)
        write_csv_row(block, row, out);
}

static void add_quoted(GString *out, const char *text)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    text_untrusted(safe, text ?: "");
    json_t *string = json_string(safe->str);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    text_add(out, quoted);
    free(quoted);
    json_decref(string);
}

/* Not as a jansson object, since scripts match perf's spacing and decimals. */
static void add_key(GString *out, const char *key)
{
    text_add(out, out->str[out->len - 1] == '{' ? "" : ", ");
    add_quoted(out, key);
    text_add(out, " : ");
}

static void add_string(GString *out, const char *key, const char *text)
{
    add_key(out, key);
    add_quoted(out, text);
}

void stat_json_add_number(GString *out, const char *key, double number, int decimals)
{
    add_key(out, key);
    if (isfinite(number))
        g_string_append_printf(out, "%.*f", decimals, number);
    else
        text_add(out, "null");
}

static void add_count(const StatBlock *block, const CountRow *row, GString *out)
{
    g_autofree char *value =
        isnan(row->value) ? g_strdup(count_row_absence(row)) : g_strdup_printf("%f", row->value);
    add_string(out, "counter-value", value);
    add_string(out, "unit", row->line->spec->unit);
    add_string(out, "event", row->line->name);
    if (block->has_cgroups)
        add_string(out, "cgroup", row->line->spec->cgroup);
    if (block->has_spread)
        stat_json_add_number(out, "variance", row->spread, 2);
    stat_json_add_number(out, "event-runtime", (double)row->running, 0);
    stat_json_add_number(out, "pcnt-running", row->running_share, 2);
}

void stat_json_open(const StatBlock *block, const Part *part, GString *out)
{
    const Split split = block->aggregation->options.split;
    text_char(out, '{');
    if (block->stamp) {
        add_key(out, "interval");
        text_add(out, block->stamp);
    }
    if (split != SPLIT_NONE)
        add_string(out, split_name(split), part->label + (split == SPLIT_CPU ? strlen("CPU") : 0));
}

void stat_json_write(const StatBlock *block, GString *out)
{
    const Split split = block->aggregation->options.split;
    FOR_EACH(CountRow, row, block->rows) {
        stat_json_open(block, row->part, out);
        if (split_counts_cpus(split))
            stat_json_add_number(out, "counters", row->cell->cpu_count, 0);
        if (!row->is_continued)
            add_count(block, row, out);
        if (row->has_figure) {
            g_autofree char *unit = figure_title(&row->figure);
            stat_json_add_number(out, "metric-value", row->figure.value, 6);
            add_string(out, "metric-unit", unit);
        }
        text_add(out, "}\n");
    }
}
