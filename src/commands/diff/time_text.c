#include "commands/diff/time_text.h"

#include "commands/diff/change_ranks.h"
#include "commands/diff/time_heading.h"
#include "ui/table/printer.h"

/* An unchanged row is on the first screen only if it has this much of a total. */
#define LEAST_PERCENT 1.0

/* Each recording has these columns, in the order of the recordings. The keys' ids come next, and
 * last that of the change that a row explains. */
enum { SELF, SELF_CHANGE, INCLUSIVE, INCLUSIVE_CHANGE, COLUMNS_PER_RECORDING };

enum { TIME_WIDTH = 9 };

/* What the first screen has of the rows, by tier. */
static const struct {
    const char *title;
    unsigned lowest_tier, highest_tier, most_rows;
} sections[] = {
    {"What changed", TIER_CAUSE, TIER_CAUSE, 20},
    {"Waits for other threads", TIER_DEPENDENT, TIER_DEPENDENT, 3},
    {"On the same stacks", TIER_LIBRARY_CALLER, TIER_CALLER, 5},
    {"On the stacks of waits for other threads", TIER_DEPENDENT_CALLER, TIER_DEPENDENT_CALLER, 0},
    {"Changed by waiting for a CPU", TIER_RUNNABLE, TIER_RUNNABLE, 0},
    {"No change beyond noise", TIER_UNCHANGED, TIER_UNCHANGED, 8},
    {"Start-up frames", TIER_START_UP, TIER_START_UP, 0},
};

/* One event's table. */
typedef struct {
    const Comparison *comparison;
    const ComparedEvent *compared;
    const DiffLayout *layout;
    TablePrinter *printer;
    GString *out;
    const GArray *keys;
    ChangeStyle style;
} TimeText;

static unsigned column_id(size_t recording, unsigned column)
{
    return (unsigned)recording * COLUMNS_PER_RECORDING + column;
}

static unsigned explained_id(const TimeText *text)
{
    return column_id(text->comparison->count, text->keys->len);
}

/* `column` is SELF or INCLUSIVE. */
static void add_time_columns(const TimeText *text, unsigned column, const char *title)
{
    const size_t count = text->comparison->count;
    printer_add_column(
        text->printer, column_id(0, column),
        &(TableColumn){
            .heading = title, .subheading = "before", .width = TIME_WIDTH, .gap = "   "});
    for (size_t i = 1; i < count; i++) {
        g_autofree char *after = count > 2 ? g_strdup_printf("after/%zu", i) : g_strdup("after");
        printer_add_column(text->printer, column_id(i, column),
                           &(TableColumn){.heading = "",
                                          .subheading = g_intern_string(after),
                                          .width = TIME_WIDTH});
        printer_add_column(
            text->printer, column_id(i, column + 1),
            &(TableColumn){.heading = "", .subheading = "change", .width = sizeof "change" - 1});
    }
}

static bool has_callees(const TimeText *text)
{
    FOR_EACH_POINTER(ComparedRow, row, text->compared->rows)
        for (size_t i = 0; i < text->comparison->count; i++)
            if (row->of[i].inclusive.amount.weight.period > row->of[i].self.amount.weight.period)
                return true;
    return false;
}

static void add_columns(const TimeText *text)
{
    if (text->comparison->options.order)
        printer_add_column(
            text->printer, explained_id(text),
            &(TableColumn){.heading = "", .subheading = "Explains", .width = TIME_WIDTH});
    add_time_columns(text, SELF, "Self");
    if (has_callees(text))
        add_time_columns(text, INCLUSIVE, "Inclusive");
    for (guint i = 0; i < text->keys->len; i++) {
        const char *header = g_array_index(text->keys, Field, i).header;
        printer_add_column(text->printer, column_id(text->comparison->count, i),
                           &(TableColumn){.heading = "",
                                          .subheading = header,
                                          .width = -MAX(text_width(header), 1)});
    }
}

static void set_change(const TimeText *text, size_t recording, unsigned column,
                       const Change *before, const Change *after)
{
    const unsigned id = column_id(recording, column);
    if (after->amount.weight.period)
        amount_write(&text->style, after->amount.weight.period, printer_compose(text->printer, id));
    else
        printer_set_text(text->printer, id, "-");
    if (!recording)
        return;
    change_write(before, after, printer_compose(text->printer, id + 1));
    printer_set_colour(text->printer, id + 1, change_colour(&text->style, before, after));
}

static void set_row(const TimeText *text, const ComparedRow *row)
{
    const double explained = row->of[text->comparison->options.order].explained;
    if (explained != 0) {
        GString *cell = printer_compose(text->printer, explained_id(text));
        amount_write(&text->style, (u64)MIN(fabs(explained), 0x1p63),
                     g_string_append(cell, explained > 0 ? "+" : "-"));
    }
    for (size_t i = 0; i < text->comparison->count; i++) {
        if (!text->compared->tables[i])
            continue;
        set_change(text, i, SELF, &row->of[0].self, &row->of[i].self);
        set_change(text, i, INCLUSIVE, &row->of[0].inclusive, &row->of[i].inclusive);
    }
    for (guint i = 0; i < text->keys->len; i++)
        printer_set_text(text->printer, column_id(text->comparison->count, i), row->cells[i]);
}

/* A row that is shown, and the title above it, if any. */
typedef struct {
    const char *title;
    const ComparedRow *row;
} Line;

/* The heading has all the waiting for a CPU. */
static bool is_negligible(const TimeText *text, const ComparedRow *row)
{
    if (row->tier > TIER_UNCHANGED)
        return false;
    for (size_t i = 0; i < text->comparison->count; i++)
        if (percent_of(change_period(&row->of[i].self) - row->of[i].self.runnable,
                       change_period(&text->compared->totals[i])) >= LEAST_PERCENT)
            return false;
    return true;
}

static void choose_lines(const TimeText *text, GArray *lines)
{
    const Comparison *comparison = text->comparison;
    /* The tiers speak of one later recording. */
    if (text->layout->is_quiet || comparison->count > 2 || !comparison->options.order) {
        FOR_EACH_POINTER(ComparedRow, row, text->compared->rows)
            ARRAY_ADD(Line, lines, .row = row);
        return;
    }
    const bool shows_all = text->layout->shows_all;
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        unsigned shown = 0;
        FOR_EACH_POINTER(ComparedRow, row, text->compared->rows) {
            const bool is_in_section =
                row->tier >= sections[i].lowest_tier && row->tier <= sections[i].highest_tier;
            const bool is_of_note = shown < sections[i].most_rows && !is_negligible(text, row);
            if (is_in_section && (shows_all || is_of_note))
                ARRAY_ADD(Line, lines, .title = shown++ ? NULL : sections[i].title, .row = row);
        }
    }
}

static void write_left_out(const TimeText *text, const GArray *lines)
{
    const guint rows = text->compared->rows->len - lines->len;
    guint causes = 0;
    FOR_EACH_POINTER(ComparedRow, row, text->compared->rows)
        causes += row->tier == TIER_CAUSE;
    FOR_EACH(Line, line, lines)
        causes -= line->row->tier == TIER_CAUSE;
    if (!rows)
        return;
    g_string_append_printf(text->out, "\n--all shows %u more row%s", rows, plural(rows));
    if (causes)
        g_string_append_printf(text->out, ", with %u smaller change%s", causes, plural(causes));
    text_add(text->out, ".\n");
}

static void write_table(const TimeText *text)
{
    g_autoptr(GArray) lines = ARRAY_OF(Line);
    choose_lines(text, lines);
    add_columns(text);
    FOR_EACH(Line, line, lines) {
        set_row(text, line->row);
        printer_measure_row(text->printer);
    }
    if (!text->layout->is_quiet) {
        time_heading_write(text->comparison, text->compared, &text->style, text->out);
        printer_write_heading(text->printer);
    }
    FOR_EACH(Line, line, lines) {
        if (line->title)
            g_string_append_printf(text->out, "%s\n", line->title);
        set_row(text, line->row);
        printer_write_row(text->printer);
    }
    if (text->layout->is_quiet)
        return;
    write_left_out(text, lines);
    time_notes_write(text->comparison, text->compared, text->out);
}

void time_text_write(const Comparison *comparison, const DiffLayout *layout, Terminal *terminal)
{
    static const TableStyle style = {.indent = "  ", .gap = "  ", .trims_lines = true};
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.out = out, .terminal = terminal};
    FOR_EACH(ComparedEvent, compared, comparison->events) {
        g_autoptr(TablePrinter) printer = printer_new(&output, &style);
        const TimeText text = {.comparison = comparison,
                               .compared = compared,
                               .layout = layout,
                               .printer = printer,
                               .out = out,
                               .keys = comparison->histograms[0]->query->keys,
                               .style =
                                   change_style_for(comparison, compared, layout->uses_colour)};
        write_table(&text);
        text_add(out, compared + 1 == compared_end ? "" : "\n");
    }
    terminal_write(terminal, out);
}
