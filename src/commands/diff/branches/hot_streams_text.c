#include "base/text.h"
#include "commands/diff/branches/hot_streams.h"
#include "ui/table/printer.h"

enum { HOTTEST = 5, SIDE_WIDTH = 40, RULE_WIDTH = 27 };

/* A bit for each recording that has the stream. */
typedef enum { IN_OLD = 1, IN_NEW = 2, IN_BOTH = 3 } Presence;

static Presence presence_of(const HotStream *stream)
{
    return (stream->of[0].samples ? IN_OLD : 0) | (stream->of[1].samples ? IN_NEW : 0);
}

static double share_of(const HotStream *stream, const ComparedEvent *compared, size_t recording)
{
    return percent_of(stream->of[recording].period, compared->tables[recording]->totals[0]);
}

static double cycles_of(const HotStream *stream, size_t recording)
{
    const Mean cycles = stream->of[recording].cycles;
    return cycles.count > 0 ? cycles.sum / cycles.count : NAN;
}

/* Each recording that has the stream gets a column, as in perf. */
static void write_line(const HotStream *stream, const char *old, const char *new, GString *out)
{
    if (presence_of(stream) & IN_OLD)
        text_padded(out, old, SIDE_WIDTH);
    text_add(out, presence_of(stream) == IN_BOTH ? " " : "");
    if (presence_of(stream) & IN_NEW)
        text_padded(out, new, SIDE_WIDTH);
    text_char(out, '\n');
}

static char *describe_side(const HotStream *stream, const ComparedEvent *compared, size_t recording)
{
    GString *text = g_string_new(NULL);
    if (!isnan(cycles_of(stream, recording))) {
        text_decimal(g_string_append(text, "cycles: "), cycles_of(stream, recording), 1);
        text_add(text, ", ");
    }
    text_percent(g_string_append(text, "hits: "), share_of(stream, compared, recording), 0);
    return g_string_free(text, false);
}

static void write_stream(const HotStream *stream, const ComparedEvent *compared, GString *out)
{
    g_autofree char *old = describe_side(stream, compared, 0);
    g_autofree char *new = describe_side(stream, compared, 1);
    g_autofree char *rule = g_strnfill(RULE_WIDTH, '-');
    write_line(stream, old, new, out);
    write_line(stream, rule, rule, out);
    g_auto(GStrv) lines = g_strsplit(stream->lines, "\n", -1);
    for (char **line = lines; line[1]; line++)
        write_line(stream, *line, *line, out);
}

static void write_section(const GArray *streams, const ComparedEvent *compared, Presence presence,
                          GString *out)
{
    static const char *const titles[] = {[IN_BOTH] = "Matched hot streams",
                                         [IN_OLD] = "Hot streams in old perf data only",
                                         [IN_NEW] = "Hot streams in new perf data only"};
    g_string_append_printf(out, "[ %s ]\n\n", titles[presence]);
    unsigned number = 0;
    FOR_EACH(HotStream, stream, streams) {
        if (presence_of(stream) != presence)
            continue;
        g_string_append_printf(out, "hot chain%s %u:\n", presence == IN_BOTH ? " pair" : "",
                               ++number);
        write_stream(stream, compared, out);
        text_char(out, '\n');
    }
}

enum { EVENT, LINES, SIDES };
enum { SAMPLES, OVERHEAD, CYCLES, SIDE_COLUMNS };

static TablePrinter *stream_printer_new(TableOutput *output)
{
    static const char *const groups[] = {"baseline", "recording_1"};
    static const char *const keys[] = {"samples", "overhead", "cycles"};
    TablePrinter *printer = printer_new(output, &(TableStyle){.key = "streams"});
    printer_add_column(printer, EVENT, &(TableColumn){.key = "event"});
    for (unsigned i = 0; i < OLD_AND_NEW * SIDE_COLUMNS; i++)
        printer_add_column(
            printer, SIDES + i,
            &(TableColumn){.key = keys[i % SIDE_COLUMNS], .group = groups[i / SIDE_COLUMNS]});
    printer_add_column(printer, LINES, &(TableColumn){.key = "lines"});
    return printer;
}

static void write_row(TablePrinter *printer, const HotStream *stream, const ComparedEvent *compared)
{
    printer_set_text(printer, EVENT, table_event(compared->tables[0])->name);
    for (unsigned i = 0; i < OLD_AND_NEW; i++) {
        const unsigned id = SIDES + i * SIDE_COLUMNS;
        printer_set_unsigned(printer, id + SAMPLES, stream->of[i].samples);
        printer_set_real(printer, id + OVERHEAD, share_of(stream, compared, i), 2);
        printer_set_real(printer, id + CYCLES, cycles_of(stream, i), 2);
    }
    json_t *array = json_array();
    g_auto(GStrv) lines = g_strsplit(stream->lines, "\n", -1);
    for (char **line = lines; line[1]; line++)
        json_array_append_new(array, json_untrusted(*line));
    printer_set_json(printer, LINES, array);
    printer_write_row(printer);
}

void hot_streams_write(const Comparison *comparison, const DiffLayout *layout, Terminal *terminal)
{
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.format = layout->format, .out = out};
    g_autoptr(TablePrinter) printer = stream_printer_new(&output);
    g_auto(Arena) arena = {0};
    table_output_open_object(&output, NULL);
    printer_begin(printer);
    FOR_EACH(ComparedEvent, compared, comparison->events) {
        g_autoptr(GArray) streams =
            hot_streams_find(comparison, compared, layout->shows_all ? G_MAXUINT : HOTTEST, &arena);
        if (layout->format) {
            FOR_EACH(HotStream, stream, streams)
                write_row(printer, stream, compared);
            continue;
        }
        if (!layout->is_quiet)
            table_output_text(&output, "# Event '%s'\n\n", table_event(compared->tables[0])->name);
        write_section(streams, compared, IN_BOTH, out);
        write_section(streams, compared, IN_OLD, out);
        write_section(streams, compared, IN_NEW, out);
    }
    printer_end(printer);
    table_output_close_object(&output);
    terminal_write(terminal, out);
}
