#include "ui/report/false_sharing_table.h"

#include "profile/false_sharing/side_types.h"
#include "ui/report/false_sharing_cells.h"
#include "ui/report/false_sharing_graphs.h"

/* Of the sides of `line`, or with NULL of all the cache lines. */
static void write_text_table(SharingTables tables, const SharedLine *line, bool is_indented)
{
    const TableStyle style = {.indent = is_indented ? "  " : NULL,
                              .heading_indent = is_indented ? "# " : NULL,
                              .gap = "  ",
                              .trims_lines = true};
    tables.hides_types = !line || !sharing_line_needs_types(tables.sharing, line);
    g_autoptr(TablePrinter) printer =
        (line ? sharing_sides_printer_new : sharing_lines_printer_new)(&tables, &style);
    g_autoptr(ShortNames) names = tables.names = short_names_new("...");
    const guint count = (line ? line->sides : tables.sharing->lines)->len;
    for (guint i = 0; line && i < count; i++) {
        const Place *place = &g_array_index(line->sides, SharingSide, i).place;
        if (place->scope.symbol)
            short_names_add(names, place_function_name(place));
    }
    for (guint i = 0; i < count; i++) {
        line ? sharing_set_side(&tables, line, i, printer) : sharing_set_line(&tables, i, printer);
        printer_measure_row(printer);
    }
    if (count)
        printer_write_heading(printer);
    for (guint i = 0; i < count; i++) {
        line ? sharing_set_side(&tables, line, i, printer) : sharing_set_line(&tables, i, printer);
        printer_write_row(printer);
        if (line && tables.layout->graphs)
            side_graphs_write(tables.layout->graphs, &g_array_index(line->sides, SharingSide, i),
                              tables.output->out);
    }
}

static void write_text(const SharingTables *tables)
{
    const Sharing *sharing = tables->sharing;
    GString *out = tables->output->out;
    sharing_write_totals(sharing, out);
    if (tables->layout->only_totals)
        return;
    sharing_write_summary(sharing, g_string_append_c(out, '\n'));
    text_add(out, sharing->lines->len ? "\n\n" : "\n");
    write_text_table(*tables, NULL, true);
    for (guint i = 0; i < sharing->lines->len; i++) {
        const SharedLine *line = &g_array_index(sharing->lines, SharedLine, i);
        g_string_append_printf(out, "\nLine %u, ", i);
        sharing_write_verdict(sharing, line, out);
        text_char(out, '\n');
        write_text_table(*tables, line, true);
    }
}

static void write_json_summary(const SharingTables *tables)
{
    const Sharing *sharing = tables->sharing;
    g_autoptr(GString) summary = g_string_new(NULL);
    sharing_write_summary(sharing, summary);
    table_output_members(tables->output,
                         json_pack("{ss so sb sf si}", "summary", summary->str, "lost_samples",
                                   json_count(record_stats_lost(&sharing->profile->session->stats)),
                                   "is_estimate", sharing->is_estimate, "unknown_percent",
                                   sharing_unknown_percent(sharing), "line_size",
                                   (int)sharing->line_size));
    g_autoptr(TablePrinter) totals = sharing_totals_printer_new(tables);
    sharing_set_traffic(tables, &sharing->traffic, totals);
    printer_write_members(totals);
}

static void write_csv_or_json(const SharingTables *tables)
{
    g_autoptr(TablePrinter) lines = sharing_lines_printer_new(
        tables, &(TableStyle){.key = "lines", .csv_prefix = "cacheline."});
    g_autoptr(TablePrinter) sides =
        sharing_sides_printer_new(tables, &(TableStyle){.key = "sides", .parent = lines});
    table_output_open_object(tables->output, NULL);
    write_json_summary(tables);
    printer_begin(lines);
    for (guint i = 0; i < tables->sharing->lines->len; i++) {
        const SharedLine *line = &g_array_index(tables->sharing->lines, SharedLine, i);
        sharing_set_line(tables, i, lines);
        printer_open_row(lines);
        printer_begin(sides);
        for (guint side = 0; side < line->sides->len; side++) {
            sharing_set_side(tables, line, side, sides);
            printer_write_row(sides);
        }
        printer_end(sides);
        printer_close_row(lines);
    }
    printer_end(lines);
    table_output_close_object(tables->output);
}

void sharing_write(const Sharing *sharing, const SharingLayout *layout, TableOutput *output)
{
    const SharingTables tables = {.sharing = sharing, .layout = layout, .output = output};
    (output->format == TABLE_TEXT ? write_text : write_csv_or_json)(&tables);
}

json_t *sharing_json(const Sharing *sharing)
{
    g_autoptr(GString) out = g_string_new(NULL);
    sharing_write(sharing, &(SharingLayout){0},
                  &(TableOutput){.format = TABLE_JSON, .out = out, .keeps_all_digits = true});
    return json_loadb(out->str, out->len, 0, NULL);
}

GStrv sharing_table_lines(const Sharing *sharing, const SharedLine *line,
                          const SharingLayout *layout)
{
    g_autoptr(GString) out = g_string_new(NULL);
    write_text_table(
        (SharingTables){.sharing = sharing, .layout = layout, .output = &(TableOutput){.out = out}},
        line, false);
    return g_strsplit(g_strchomp(out->str), "\n", -1);
}
