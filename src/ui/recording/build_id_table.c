#include "ui/recording/build_id_table.h"

#include "perfdata/record.h"
#include "symbols/cache/build_id_cache.h"
#include "ui/table/printer.h"

enum { ID, SIZE, STATE, PATH };

void build_id_table_write(const GArray *records, const char *key, int width, TableOutput *output)
{
    g_autoptr(TablePrinter) printer = printer_new(output, &(TableStyle){.key = key});
    printer_add_column(printer, ID,
                       &(TableColumn){.heading = "", .key = "build_id", .width = -width});
    printer_add_column(printer, PATH, &(TableColumn){.heading = "", .key = "path"});
    printer_begin(printer);
    FOR_EACH(BuildIdRecord, record, records) {
        g_string_assign(printer_compose(printer, ID), build_id_text(&record->id).hex);
        printer_set_text(printer, PATH, record->path);
        printer_write_row(printer);
    }
    printer_end(printer);
}

void build_id_table_write_cache(const GArray *entries, const char *key, bool with_sizes,
                                TableOutput *output)
{
    const TableColumn columns[] = {
        [ID] = {.heading = "", .key = "build_id"},
        [SIZE] = {.heading = with_sizes ? "" : NULL, .key = "bytes", .width = 12},
        [STATE] = {.heading = with_sizes ? "" : NULL, .key = "state", .width = -9},
        [PATH] = {.heading = "", .key = "path"},
    };
    g_autoptr(TablePrinter) printer = printer_new(output, &(TableStyle){.key = key});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    printer_begin(printer);
    FOR_EACH(CacheEntry, entry, entries) {
        printer_set_text(printer, ID, entry->id);
        printer_set_unsigned(printer, SIZE, entry->size);
        printer_set_text(printer, STATE, entry->used_at ? "trimmable" : "kept");
        printer_set_text(printer, PATH, entry->name);
        printer_write_row(printer);
    }
    printer_end(printer);
}
