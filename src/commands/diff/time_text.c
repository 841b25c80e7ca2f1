#include "commands/diff/time_text.h"

#include "commands/diff/time_changes.h"
#include "fields/place_text.h"
#include "ui/report/report_heading.h"
#include "ui/table/printer.h"

/* Times are in seconds if a total has this many, and otherwise in milliseconds. */
#define LONG_SECONDS 100

/* Each recording has these columns, in the order of the recordings. The keys' ids come next. */
enum { SELF, SELF_CHANGE, INCLUSIVE, INCLUSIVE_CHANGE, COLUMNS_PER_RECORDING };

/* What the first screen has of the rows, by tier. */
static const struct {
    const char *title;
    unsigned lowest_tier, highest_tier, most_rows;
} sections[] = {
    {"What changed", TIER_CAUSE, TIER_CAUSE, 20},
    {"On the same stacks", TIER_LIBRARY_CALLER, TIER_CALLER, 5},
    {"No change beyond noise", TIER_UNCHANGED, TIER_UNCHANGED, 8},
};

/* One event's table. */
typedef struct {
    const Comparison *comparison;
    const ComparedEvent *compared;
    const DiffLayout *layout;
    TablePrinter *printer;
    GString *out;
    const GArray *keys;
    double time_per_period;
    bool is_in_seconds;
} TimeText;

static void write_amount(const TimeText *text, u64 period, GString *out)
{
    const double time = (double)period * text->time_per_period;
    if (text->time_per_period == 0) {
        text_unsigned(out, period, 0);
    } else if (text->is_in_seconds) {
        text_decimal(out, time / NS_PER_SECOND, 3);
        text_add(out, " s");
    } else {
        text_decimal(out, time / NS_PER_MS, 1);
        text_add(out, " ms");
    }
}

/* Only a significant change is given as a number. */
static const char *change_word(const Change *before, const Change *after)
{
    const u64 old = before->amount.weight.period, new = after->amount.weight.period;
    if (after->is_significant)
        return !old ? "new" : !new ? "gone" : NULL;
    return !old && !new ? "" : noise_is_slight((double)old, (double)new) ? "same" : "noise";
}

static void write_percent(double percent, GString *out)
{
    /* -100% would say that nothing is left. */
    g_string_append_printf(out, "%+.0f%%", MAX(percent, -99));
}

static const char *change_colour(const TimeText *text, const Change *before, const Change *after)
{
    if (!text->layout->uses_colour || !after->is_significant)
        return NULL;
    return after->amount.weight.period > before->amount.weight.period ? "\033[31m" : "\033[32m";
}

static void write_total(const TimeText *text, size_t recording)
{
    const Change *before = &text->compared->totals[0], *after = &text->compared->totals[recording];
    const u64 old = before->amount.weight.period, new = after->amount.weight.period;
    const char *word = change_word(before, after), *colour = change_colour(text, before, after);
    GString *out = text->out;
    text_untrusted(out, table_name(text->comparison->histograms[0], text->compared->tables[0]));
    text_add(out, ": ");
    write_amount(text, old, out);
    text_add(out, " -> ");
    write_amount(text, new, out);
    if (!after->is_significant) {
        text_add(out, str_equal(word, "noise") ? ", which may be noise (record for longer)"
                                               : ", the same");
    } else {
        g_string_append_printf(out, ", %s", colour ?: "");
        if (word)
            text_add(out, word);
        else
            write_percent(after->percent, out);
        g_string_append_printf(out, "%s (", colour ? "\033[m" : "");
        write_amount(text, MAX(old, new) - MIN(old, new), out);
        text_add(out, new > old ? " more)" : " less)");
    }
    if (text->comparison->count > 2)
        g_string_append_printf(out, ", in recording %zu", recording);
    text_char(out, '\n');
}

static void write_states(const TimeText *text, const Profile *profile, const HistogramTable *table)
{
    u64 periods[WAIT_KINDS] = {0};
    FOR_EACH_POINTER(Tally, tally, table->tallies)
        periods[event_wait_kind(profile_event(profile, tally))] += tally->period;
    for (WaitKind kind = WAIT_NONE; kind < WAIT_KINDS; kind++) {
        text_add(text->out, kind ? ", " : "");
        write_amount(text, periods[kind], text->out);
        g_string_append_printf(text->out, " %s", wait_kind_name(kind));
    }
}

static void write_recording(const TimeText *text, size_t recording)
{
    const Histogram *histogram = text->comparison->histograms[recording];
    const HistogramTable *table = text->compared->tables[recording];
    const u64 samples = text->compared->totals[recording].amount.weight.samples;
    GString *out = text->out;
    if (recording && text->comparison->count > 2)
        g_string_append_printf(out, "  after/%zu ", recording);
    else
        text_add(out, recording ? "  after   " : "  before  ");
    text_untrusted(out, reader_path(histogram->profile->session->reader));
    text_add(out, ": ");
    if (table && histogram->query->clock)
        write_states(text, histogram->profile, table);
    else
        g_string_append_printf(out, "%" PRIu64 " sample%s", samples, plural(samples));
    if (table && !str_equal(table_event(table)->name, table_event(text->compared->tables[0])->name))
        text_untrusted(g_string_append(out, " of "), table_event(table)->name);
    if (table && samples < table->samples)
        text_add(out, ", after filtering");
    text_char(out, '\n');
}

static void write_heading(const TimeText *text)
{
    for (size_t i = 1; i < text->comparison->count; i++)
        if (text->compared->tables[i])
            write_total(text, i);
    for (size_t i = 0; i < text->comparison->count; i++)
        write_recording(text, i);
    if (text->comparison->histograms[0]->query->clock)
        text_add(text->out, "  Times are summed over threads.\n");
    else if (text->time_per_period > 0 && !table_is_of_time(text->compared->tables[0]))
        g_string_append_printf(text->out, "  Times are estimated from cycles, at %.2f GHz.\n",
                               1 / text->time_per_period);
    text_char(text->out, '\n');
    printer_write_heading(text->printer);
}

static void write_notes(const TimeText *text)
{
    for (size_t i = 0; i < text->comparison->count; i++) {
        g_autoptr(GString) notes = g_string_new(NULL);
        if (text->compared->tables[i])
            table_notes_write(text->compared->tables[i], "  ", notes);
        if (!notes->len)
            continue;
        text_add(text->out, "\nIn ");
        text_untrusted(text->out,
                       reader_path(text->comparison->histograms[i]->profile->session->reader));
        g_string_append_printf(text->out, ":\n%s", notes->str);
    }
}

static unsigned column_id(size_t recording, unsigned column)
{
    return (unsigned)recording * COLUMNS_PER_RECORDING + column;
}

/* `column` is SELF or INCLUSIVE. */
static void add_time_columns(const TimeText *text, unsigned column, const char *title)
{
    enum { TIME_WIDTH = 9 };
    const size_t count = text->comparison->count;
    printer_add_column(
        text->printer, column_id(0, column),
        &(TableColumn){
            .heading = title, .subheading = "before", .width = TIME_WIDTH, .gap = "    "});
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
        write_amount(text, after->amount.weight.period, printer_compose(text->printer, id));
    else
        printer_set_text(text->printer, id, "-");
    if (!recording)
        return;
    const char *word = change_word(before, after);
    if (word)
        printer_set_text(text->printer, id + 1, word);
    else
        write_percent(after->percent, printer_compose(text->printer, id + 1));
    printer_set_colour(text->printer, id + 1, change_colour(text, before, after));
}

static void set_row(const TimeText *text, const ComparedRow *row)
{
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
            const bool is_of_note = row->rank > 0 && shown < sections[i].most_rows;
            if (is_in_section && (shows_all || is_of_note))
                ARRAY_ADD(Line, lines, .title = shown++ ? NULL : sections[i].title, .row = row);
        }
    }
    const char *title = "Start-up frames";
    FOR_EACH_POINTER(ComparedRow, row, text->compared->rows)
        if (shows_all && row->tier == TIER_START_UP)
            ARRAY_ADD(Line, lines, .title = g_steal_pointer(&title), .row = row);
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
    if (!text->layout->is_quiet)
        write_heading(text);
    FOR_EACH(Line, line, lines) {
        if (line->title)
            g_string_append_printf(text->out, "%s\n", line->title);
        set_row(text, line->row);
        printer_write_row(text->printer);
    }
    if (text->layout->is_quiet)
        return;
    write_left_out(text, lines);
    write_notes(text);
}

void time_text_write(const Comparison *comparison, const DiffLayout *layout, Terminal *terminal)
{
    static const TableStyle style = {.indent = "  ", .gap = "  ", .trims_lines = true};
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.out = out, .terminal = terminal};
    FOR_EACH(ComparedEvent, compared, comparison->events) {
        g_autoptr(TablePrinter) printer = printer_new(&output, &style);
        TimeText text = {.comparison = comparison,
                         .compared = compared,
                         .layout = layout,
                         .printer = printer,
                         .out = out,
                         .keys = comparison->histograms[0]->query->keys,
                         .time_per_period = time_per_period(comparison, compared)};
        const double total = (double)compared->totals[0].amount.weight.period;
        text.is_in_seconds = total * text.time_per_period >= LONG_SECONDS * (double)NS_PER_SECOND;
        write_table(&text);
        text_add(out, compared + 1 == compared_end ? "" : "\n");
    }
    terminal_write(terminal, out);
}
