#include "commands/report/access_dump.h"

#include "fields/data_source_text.h"
#include "ui/table/printer.h"

enum { PID, TID, IP, ADDRESS, PHYSICAL, PAGE_TEXT, PAGE_SIZE, WEIGHT, SOURCE, PLACE, DSO, SYMBOL };

typedef struct {
    const Filter *filter;
    const MemoryMode *mode;
    TablePrinter *printer;
    bool pads_hex;
    bool is_read; /* false once nobody reads the output */
    u64 unknown;
} Dump;

static void set_hex(const Dump *dump, unsigned id, u64 value, int digits)
{
    if (dump->pads_hex)
        g_string_append_printf(printer_compose(dump->printer, id), "0x%0*" PRIx64, digits, value);
    else
        printer_set_unsigned(dump->printer, id, value);
}

static void write_access(Dump *dump, const Sample *sample, u64 ip, const Access *access,
                         const Location *location)
{
    TablePrinter *printer = dump->printer;
    const Symbol *function = location_sampled_function(location);
    printer_set_signed(printer, PID, sample->pid);
    printer_set_signed(printer, TID, sample->tid);
    set_hex(dump, IP, ip, 16);
    set_hex(dump, ADDRESS, access->address, 16);
    set_hex(dump, SOURCE, access->source, 6);
    if (access->certainty == ADDRESS_ESTIMATED) {
        printer_set_null(printer, PHYSICAL);
        printer_set_null(printer, WEIGHT);
    } else {
        set_hex(dump, PHYSICAL, access->physical_address, 16);
        printer_set_unsigned(printer, WEIGHT, sample->weight);
    }
    page_size_text_write(access->page_size, printer_compose(printer, PAGE_TEXT));
    printer_set_unsigned(printer, PAGE_SIZE, access->page_size);
    g_string_append_printf(printer_compose(printer, PLACE), "%s:%s", location->binary->long_name,
                           function ? function->name : "???");
    printer_set_text(printer, DSO, location->binary->long_name);
    printer_set_text(printer, SYMBOL, function ? function->name : NULL);
    dump->is_read = printer_write_row(printer);
}

static void visit(void *context, Worker *worker)
{
    Dump *dump = context;
    const Sample *sample = &worker->sample;
    if (!filter_admits(dump->filter, sample) ||
        !filter_selects_thread(dump->filter, worker->stacks.thread.comm, sample->pid, sample->tid))
        return;
    Access access;
    Frame own = worker_access(worker, &access);
    const Location *location = frame_locate(&own, worker->session->catalog);
    if (!access_is_wanted(&access, worker->event, dump->mode->operations) ||
        !filter_selects_sampled(dump->filter, location))
        return;
    dump->unknown += access.certainty > ADDRESS_NONE;
    if (access_has_address(&access))
        write_access(dump, sample, sample->ip + own.offset - worker_sample_frame(worker).offset,
                     &access, location);
}

static bool flush(void *context, G_GNUC_UNUSED Worker *worker)
{
    return ((const Dump *)context)->is_read;
}

u64 access_dump_print(Session *session, const Filter *filter, const MemoryMode *mode,
                      TableOutput *output)
{
    const TableColumn columns[] = {
        [PID] = {"PID", "pid", 5},
        [TID] = {"TID", "tid", 5},
        [IP] = {"IP", "ip", .unit = COLUMN_HEX},
        [ADDRESS] = {"ADDR", "addr", .unit = COLUMN_HEX},
        [PHYSICAL] = {"PHYS ADDR", "phys_addr", .unit = COLUMN_HEX, .null_text = "N/A"},
        [PAGE_TEXT] = {"DATA PAGE SIZE"},
        [PAGE_SIZE] = {NULL, "data_page_size"},
        [WEIGHT] = {"LOCAL WEIGHT", "weight", 5, .null_text = "N/A"},
        [SOURCE] = {"DSRC", "data_src", .unit = COLUMN_HEX},
        [PLACE] = {"SYMBOL", .is_verbatim = true},
        [DSO] = {NULL, "dso"},
        [SYMBOL] = {NULL, "symbol"},
    };
    g_autoptr(TablePrinter) printer = printer_new(output, &(TableStyle){.key = "accesses"});
    for (unsigned id = 0; id < G_N_ELEMENTS(columns); id++) {
        if ((id == PHYSICAL && !mode->shows_physical_address) ||
            ((id == PAGE_TEXT || id == PAGE_SIZE) && !mode->shows_page_size))
            continue;
        printer_add_column(printer, id, &columns[id]);
        if (columns[id].heading)
            table_output_text(output, id == PID ? "# %s" : ", %s", columns[id].heading);
    }
    table_output_text(output, "\n");

    Dump dump = {.filter = filter,
                 .mode = mode,
                 .printer = printer,
                 .pads_hex = output->format == TABLE_TEXT && !output->separator,
                 .is_read = true};
    catalog_set_detail(session->catalog, DETAIL_SYMBOLS);
    table_output_open_object(output, NULL);
    printer_begin(printer);
    drive_ordered(
        session,
        &(Visitor){.context = &dump, .visit = visit, .flush = flush, .is_sequential = true});
    printer_end(printer);
    table_output_close_object(output);
    terminal_write(output->terminal, output->out);
    return dump.unknown;
}
