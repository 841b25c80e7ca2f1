#include "commands/diff/diff_text.h"

#include "base/text.h"
#include "ui/report/report_heading.h"

#include <math.h>

enum { COUNT_WIDTH = 14, FORMULA_WIDTH = 70 };

typedef struct {
    enum { COLUMN_VALUE, COLUMN_PERIOD, COLUMN_FORMULA, COLUMN_KEY, COLUMN_VERDICT } kind;
    size_t index; /* of a recording, or of a key */
    char *header;
    int width;
} Column;

typedef struct {
    const Comparison *comparison;
    const DiffLayout *layout;
    GArray *columns;
    GString *out, *cell;
} Sheet;

static void column_clear(void *column)
{
    g_free(((Column *)column)->header);
}

static void add_column(const Sheet *sheet, unsigned kind, size_t index, const char *name, int width)
{
    char *header = sheet->comparison->count > 2 && kind != COLUMN_KEY
                       ? g_strdup_printf("%s/%zu", name, index)
                       : g_strdup(name);
    g_array_append_vals(sheet->columns,
                        &(Column){kind, index, header, MAX(width, text_width(header))}, 1);
}

static void choose_columns(const Sheet *sheet, const Contrast *contrast)
{
    static const char *const names[] = {"Delta Abs", "Delta", "Ratio", "Weighted diff"};
    const Comparison *comparison = sheet->comparison;
    const unsigned kind = comparison->options.computation.kind;
    const GArray *keys = comparison->histograms[0]->query->keys;
    g_array_set_size(sheet->columns, 0);
    for (size_t i = 0; i < comparison->count; i++) {
        add_column(sheet, COLUMN_VALUE, i, i ? names[kind] : "Baseline",
                   i && kind > BY_DELTA ? COUNT_WIDTH : 8);
        if (i && sheet->layout->shows_formula)
            add_column(sheet, COLUMN_FORMULA, i, "Formula", FORMULA_WIDTH);
        if (sheet->layout->shows_periods)
            add_column(sheet, COLUMN_PERIOD, i, i ? "Period" : "Base period", COUNT_WIDTH);
    }
    for (guint key = 0; key < keys->len; key++) {
        int width = 0;
        FOR_EACH_POINTER(Change, change, contrast->changes)
            width = MAX(width, text_width(change->cells[key]));
        add_column(sheet, COLUMN_KEY, key, g_array_index(keys, Field, key).header, width);
    }
    /* A program that splits the columns wants its numbers plain. */
    for (size_t i = 1; sheet->layout->text.separator && i < comparison->count; i++)
        add_column(sheet, COLUMN_VERDICT, i, "Significant", 0);
}

static void write_value(const Computation *computation, const Side *side, GString *out)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (isnan(side->value))
        text_add(out, "N/A");
    else if (computation->kind <= BY_DELTA)
        g_string_append_printf(out, "%s%%",
                               g_ascii_formatd(number, sizeof number, "%+.2f", side->value));
    else
        text_add(out,
                 g_ascii_formatd(number, sizeof number,
                                 computation->kind == BY_RATIO ? "%.6f" : "%.0f", side->value));
}

static void write_formula(const Computation *computation, Portion before, Portion after,
                          GString *out)
{
    const u64 a = before.part.period, b = after.part.period;
    if (computation->kind == BY_RATIO)
        g_string_append_printf(out, "%" PRIu64 " / %" PRIu64, b, a);
    else if (computation->kind == BY_WEIGHTED_DIFFERENCE)
        g_string_append_printf(out, "(%" PRIu64 " * %" PRIi64 ") - (%" PRIu64 " * %" PRIi64 ")", b,
                               computation->factors[1], a, computation->factors[0]);
    else
        g_string_append_printf(
            out, "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64 ")", b,
            after.whole.period, a, before.whole.period);
}

static const char *cell_text(const Sheet *sheet, const Column *column, const Change *change)
{
    if (column->kind == COLUMN_KEY)
        return change->cells[column->index];
    const Computation *computation = &sheet->comparison->options.computation;
    const Side *side = &change->sides[column->index];
    GString *cell = g_string_truncate(sheet->cell, 0);
    if (column->kind == COLUMN_VERDICT)
        text_add(cell, side->is_significant ? "yes" : "no");
    else if (column->kind == COLUMN_PERIOD)
        text_unsigned(cell, side->portion.part.period, 0);
    else if (column->kind == COLUMN_FORMULA)
        write_formula(computation, change->sides[0].portion, side->portion, cell);
    else if (column->index)
        write_value(computation, side, cell);
    else if (side->place)
        text_percent(cell, side->value, 0);
    return cell->str;
}

/* With no change, it is the heading. A mark takes the first of the spaces after a value. */
static void write_line(const Sheet *sheet, const Change *change)
{
    const TextLayout *layout = &sheet->layout->text;
    GString *out = sheet->out;
    text_add(out, !change ? "# " : layout->separator ? "" : "  ");
    FOR_EACH(Column, column, sheet->columns) {
        const char *text = change ? cell_text(sheet, column, change) : column->header;
        const bool is_last = column + 1 == column_end;
        if (layout->separator) {
            separated_cell_write(text, layout->separator, out);
            text_add(out, is_last ? "" : layout->separator);
            continue;
        }
        const Side *side =
            change && column->kind == COLUMN_VALUE ? &change->sides[column->index] : NULL;
        const bool is_marked = side && side->is_significant,
                   is_coloured = is_marked && layout->uses_colour;
        const bool has_grown =
            is_marked && side->value > (sheet->comparison->options.computation.kind == BY_RATIO);
        text_add(out, !is_coloured ? "" : has_grown ? "\033[31m" : "\033[32m");
        text_padded(out, text,
                    column->kind != COLUMN_KEY ? column->width
                    : is_last                  ? 0
                                               : -column->width);
        text_add(out, is_coloured ? "\033[m" : "");
        text_add(out, is_last ? "" : is_marked ? "* " : "  ");
    }
    text_char(out, '\n');
}

static void write_recordings(const Sheet *sheet, const Contrast *contrast)
{
    const Comparison *comparison = sheet->comparison;
    text_add(sheet->out, "# Data files:\n");
    for (size_t i = 0; i < comparison->count; i++) {
        const Table *table = contrast->tables[i];
        g_string_append_printf(sheet->out, "#  [%zu] ", i);
        text_untrusted(sheet->out,
                       reader_path(comparison->histograms[i]->profile->session->reader));
        g_string_append_printf(sheet->out, "%s: %" PRIu64 " samples, event count %" PRIu64,
                               i ? "" : " (Baseline)", table ? table->samples : 0,
                               table ? table->period : 0);
        if (table && !str_equal(table_event(table)->name, table_event(contrast->tables[0])->name))
            g_string_append_printf(sheet->out, ", of '%s'", table_event(table)->name);
        const double change = contrast_change_of_whole(contrast, i);
        if (change != 0)
            g_string_append_printf(sheet->out, " (%+.0f%%)", change);
        text_char(sheet->out, '\n');
        if (table)
            table_notes_write(table, "#      ", sheet->out);
    }
}

static void write_heading(const Sheet *sheet, const Contrast *contrast)
{
    GString *out = sheet->out;
    size_t marked = 0;
    FOR_EACH_POINTER(Change, change, contrast->changes)
        for (size_t i = 1; i < sheet->comparison->count; i++)
            marked += change->sides[i].is_significant;
    g_string_append_printf(out, "# Event '%s'\n#\n", table_event(contrast->tables[0])->name);
    write_recordings(sheet, contrast);
    if (!marked)
        g_string_append_printf(out, "#\n# No significant change in any row's %s\n#\n",
                               sheet->comparison->options.computation.kind <= BY_DELTA ? "share"
                                                                                       : "count");
    else
        g_string_append_printf(out, "#\n# %zu significant change%s (*), beyond sampling noise\n#\n",
                               marked, plural(marked));
    write_line(sheet, NULL);
    if (sheet->layout->text.separator)
        return;
    const char *between = "# ";
    FOR_EACH(Column, column, sheet->columns) {
        text_add(out, between);
        text_repeat(out, '.', column->width);
        between = "  ";
    }
    text_add(out, "\n#\n");
}

void diff_text_write(const Comparison *comparison, const DiffLayout *layout, Terminal *terminal)
{
    g_autoptr(GArray) columns = ARRAY_OF(Column);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) cell = g_string_new(NULL);
    const Sheet sheet = {comparison, layout, columns, out, cell};
    g_array_set_clear_func(columns, column_clear);
    FOR_EACH(Contrast, contrast, comparison->contrasts) {
        choose_columns(&sheet, contrast);
        if (!layout->text.is_quiet)
            write_heading(&sheet, contrast);
        FOR_EACH_POINTER(Change, change, contrast->changes) {
            write_line(&sheet, change);
            terminal_write_if_full(terminal, out);
        }
        text_add(out, contrast + 1 == contrast_end ? "" : "\n");
    }
    terminal_write(terminal, out);
}
