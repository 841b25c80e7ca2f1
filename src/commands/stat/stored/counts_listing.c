#include "commands/stat/stored/counts_listing.h"

#include "base/text.h"
#include "commands/stat/stored/counts_file.h"
#include "system/process.h"
#include "ui/table/printer.h"

enum { CPU, THREAD, VALUE, ENABLED, RUNNING, TIME, EVENT };

static const TableColumn columns[] = {
    [CPU] = {"CPU", "cpu", 3},          [THREAD] = {"THREAD", "thread", 8},
    [VALUE] = {"VAL", "value", 15},     [ENABLED] = {"ENA", "enabled", 15},
    [RUNNING] = {"RUN", "running", 15}, [TIME] = {"TIME", "time", 15},
    [EVENT] = {"EVENT", "event", -1},
};

typedef struct {
    TablePrinter *printer;
    GString *text;
    Terminal *terminal;
} Listing;

static bool write_round(void *context, const CountSet *counts, G_GNUC_UNUSED GError **error)
{
    const Listing *listing = context;
    TablePrinter *printer = listing->printer;
    FOR_EACH(Count, count, counts->counts) {
        printer_set_signed(printer, CPU, count->cpu);
        printer_set_signed(printer, THREAD,
                           counts->threads->len
                               ? g_array_index(counts->threads, ThreadStatus, count->thread).tid
                               : -1);
        printer_set_unsigned(printer, VALUE, count->value);
        printer_set_unsigned(printer, ENABLED, count->enabled);
        printer_set_unsigned(printer, RUNNING, count->running);
        printer_set_unsigned(printer, TIME, counts->clock);
        printer_set_text(printer, EVENT, count->spec->event.name);
        printer_write_row(printer);
    }
    terminal_write(listing->terminal, listing->text);
    g_string_truncate(listing->text, 0);
    return true;
}

bool counts_listing_write(Invocation *invocation, Reader *reader, GError **error)
{
    FOR_EACH_POINTER(char, name, invocation->given)
        if (!text_list_has("input force header show-info", " ", name))
            return fail(error, ERROR_UNSUPPORTED,
                        "--%s is for samples, and %s has counts (see 'perch stat report')", name,
                        reader_path(reader));
    g_autoptr(GString) text = g_string_new(NULL);
    TableOutput output = {.out = text};
    g_autoptr(TablePrinter) printer =
        printer_new(&output, &(TableStyle){.gap = " ", .trims_lines = true});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    printer_begin(printer);
    printer_write_heading(printer);
    StatConfig config;
    Listing listing = {.printer = printer, .text = text, .terminal = &invocation->terminal};
    const bool is_read = counts_read(reader, &config, write_round, &listing, error);
    printer_end(printer);
    return is_read;
}
