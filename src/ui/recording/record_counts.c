#include "ui/recording/record_counts.h"

#include "ui/table/printer.h"

enum { EVENT, TYPE, COUNT, SHARE, COLUMNS };

static const TableColumn columns[COLUMNS] = {
    [EVENT] = {.key = "event"},
    [TYPE] = {"", "type", 24, .suffix = " events:"},
    [COUNT] = {"", "count", 10},
    [SHARE] = {"", .gap = "  ", .is_optional = true},
};

/* `event` is NULL for a count of the whole recording. With a `total`, the share is shown too. */
static void write_count(TablePrinter *printer, const char *event, const char *type, u64 count,
                        u64 total)
{
    printer_set_text(printer, EVENT, event);
    printer_set_text(printer, TYPE, type);
    printer_set_unsigned(printer, COUNT, count);
    if (total)
        g_string_printf(printer_compose(printer, SHARE), "(%4.1f%%)", percent_of(count, total));
    printer_write_row(printer);
}

void record_counts_write(const RecordStats *stats, const Header *header, bool shows_zeros,
                         TableOutput *output)
{
    u64 total = stats->unknown_records;
    for (u32 type = 0; type < RECORD_TYPE_COUNT; type++)
        total += stats->records[type];
    g_autoptr(TablePrinter) printer = printer_new(output, &(TableStyle){.key = "records"});
    printer_add_columns(printer, columns, COLUMNS);
    table_output_open_object(output, NULL);
    table_output_text(output, "\nAggregated stats:\n");
    printer_begin(printer);
    if (total || shows_zeros)
        write_count(printer, NULL, "TOTAL", total, 0);
    for (u32 type = 0; type < RECORD_TYPE_COUNT; type++)
        if (stats->records[type] || (shows_zeros && record_type_name(type)))
            write_count(printer, NULL, record_type_name(type), stats->records[type], total);
    if (stats->unknown_records)
        write_count(printer, NULL, "UNKNOWN", stats->unknown_records, total);
    FOR_EACH_POINTER(Event, event, header->events) {
        const EventStats *counts = record_stats_of(stats, event);
        if (counts->samples || counts->lost || shows_zeros)
            table_output_text(output, "%s stats:\n", event->name);
        if (counts->samples || shows_zeros)
            write_count(printer, event->name, "SAMPLE", counts->samples, 0);
        if (counts->lost || shows_zeros)
            write_count(printer, event->name, "LOST_SAMPLES", counts->lost, 0);
    }
    printer_end(printer);
    table_output_close_object(output);
}
