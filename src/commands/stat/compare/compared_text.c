#include "commands/stat/compare/compared_text.h"

#include "ui/table/printer.h"

enum {
    EVENT,
    UNIT,
    RUNS,
    OLD_MEAN,
    NEW_MEAN,
    UNIT_TEXT,
    CHANGE,
    CHANGE_LOW,
    CHANGE_HIGH,
    INTERVAL_TEXT,
    VERDICT,
    VERDICT_TEXT,
};

enum { MACHINE_DECIMALS = 6 };

static const TableColumn columns[] = {
    [EVENT] = {"", "event", -1},
    [UNIT] = {.key = "unit"},
    [RUNS] = {.key = "runs"},
    [OLD_MEAN] = {"old", "old-mean", 10},
    [NEW_MEAN] = {"new", "new-mean", 10},
    [UNIT_TEXT] = {"", .width = -1, .gap = " "},
    [CHANGE] = {"change", "change", 6, COLUMN_PERCENT_CHANGE},
    [CHANGE_LOW] = {.key = "change-low"},
    [CHANGE_HIGH] = {.key = "change-high"},
    [INTERVAL_TEXT] = {"95% interval", .width = -1},
    [VERDICT] = {.key = "verdict"},
    [VERDICT_TEXT] = {"", .width = -1},
};

/* 1 if the new mean is surely higher, -1 if it is surely lower, and otherwise 0. */
static int direction(const PairedMeans *means)
{
    const Interval difference = paired_means_difference(means);
    return (difference.low > 0) - (difference.high < 0);
}

static const char *verdict(const ComparedCount *count)
{
    if (count->means.count < 2)
        return count->is_supported ? "not counted" : "not supported";
    const int sign = direction(&count->means);
    if (sign)
        return count->is_time ? (sign > 0 ? "slower" : "faster") : (sign > 0 ? "more" : "fewer");
    const Interval difference = paired_means_difference(&count->means);
    return difference.low == difference.high ? "same" : "within noise";
}

/* Enough that a bound which decides the verdict does not look like zero. */
static int decimals_for(Interval change)
{
    const double nearest = MIN(fabs(change.low), fabs(change.high));
    return nearest > 0 && nearest < 0.005 ? 4 : nearest > 0 && nearest < 0.5 ? 2 : 1;
}

static void write_interval(Interval change, GString *out)
{
    const int decimals = decimals_for(change);
    if (!isnan(change.low))
        g_string_append_printf(out, "%+.*f%% to %+.*f%%", decimals, change.low, decimals,
                               change.high);
}

static void set_row(TablePrinter *printer, const ComparedCommands *commands,
                    const ComparedCount *count, bool is_text)
{
    const PairedMeans *means = &count->means;
    const bool is_known = means->count >= 2;
    const Interval change =
        is_known ? paired_means_change(means) : (Interval){.value = NAN, .low = NAN, .high = NAN};
    const int decimals = !is_text ? MACHINE_DECIMALS : str_equal(count->unit, "msec") ? 3 : 1;
    printer_set_text(printer, EVENT, count->name);
    printer_set_text(printer, UNIT, count->unit);
    printer_set_text(printer, UNIT_TEXT, is_known ? count->unit : "");
    printer_set_unsigned(printer, RUNS, means->count);
    printer_set_real(printer, OLD_MEAN, is_known ? means->old_mean : NAN, decimals);
    printer_set_real(printer, NEW_MEAN, is_known ? means->new_mean : NAN, decimals);
    printer_set_real(printer, CHANGE, change.value, is_text ? decimals_for(change) : decimals);
    printer_set_real(printer, CHANGE_LOW, change.low, decimals);
    printer_set_real(printer, CHANGE_HIGH, change.high, decimals);
    write_interval(change, printer_compose(printer, INTERVAL_TEXT));
    printer_set_text(printer, VERDICT, verdict(count));
    GString *text = g_string_append(printer_compose(printer, VERDICT_TEXT), verdict(count));
    if (is_known && means->count < commands->pairs)
        g_string_append_printf(text, ", in the %" PRIu64 " pairs that counted it", means->count);
}

/* From a mean of zero, as when -D outlasts the old command, there is no percentage. */
static void write_amount(const ComparedCount *count, GString *out)
{
    const Interval change = paired_means_change(&count->means);
    if (isnan(change.value))
        g_string_append_printf(out, "%.3f %s", count->means.new_mean, count->unit);
    else
        g_string_append_printf(out, "%.*f%%", decimals_for(change), fabs(change.value));
}

static void write_heading(const ComparedCommands *commands, GString *out)
{
    const ComparedCount *elapsed = &g_array_index(commands->counts, ComparedCount, 0);
    const int sign = direction(&elapsed->means);
    const bool is_empty = elapsed->means.old_mean == 0 && elapsed->means.new_mean == 0;
    text_untrusted(g_string_append(out, "\n old: "), commands->texts[SIDE_OLD]);
    text_untrusted(g_string_append(out, "\n new: "), commands->texts[SIDE_NEW]);
    if (sign) {
        g_string_append_printf(out, "\n\n The new command is %s: it takes ", verdict(elapsed));
        write_amount(elapsed, out);
        text_add(out, sign > 0 ? " more time" : " less time");
    } else if (is_empty) {
        text_add(out, "\n\n Neither command ran while counting was on");
    } else {
        text_add(out, "\n\n The difference in elapsed time is within noise");
    }
    g_string_append_printf(out, ", over %" PRIu64 " runs of each.\n", commands->pairs);
    if (!sign && !is_empty)
        g_string_append_printf(out, " -r %" PRIu64 " would make the interval about half as wide.\n",
                               4 * commands->pairs);
    text_char(out, '\n');
}

void compared_text_write(const ComparedCommands *commands, TableOutput *output)
{
    static const TableStyle style = {.indent = " ", .gap = "  ", .trims_lines = true};
    const bool is_text = output->format == TABLE_TEXT;
    g_autoptr(TablePrinter) printer = printer_new(output, &style);
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    FOR_EACH(ComparedCount, count, commands->counts) {
        set_row(printer, commands, count, is_text);
        printer_measure_row(printer);
    }
    if (is_text)
        write_heading(commands, output->out);
    printer_begin(printer);
    printer_write_heading(printer);
    FOR_EACH(ComparedCount, count, commands->counts) {
        set_row(printer, commands, count, is_text);
        printer_write_row(printer);
    }
    printer_end(printer);
    table_output_text(output, "\n");
}
