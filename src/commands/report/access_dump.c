#include "commands/report/access_dump.h"

#include "base/text.h"
#include "fields/data_source_text.h"

typedef struct {
    const Filter *filter;
    const MemoryMode *mode;
    const char *separator;
    Terminal *terminal;
    GString *out;
    u64 unknown;
} Dump;

/* Widths are for people, and a separator is for programs. */
static GString *next_cell(const Dump *dump)
{
    return g_string_append(dump->out, dump->separator ?: " ");
}

static void write_address(const Dump *dump, u64 address)
{
    g_string_append_printf(next_cell(dump), "0x%0*" PRIx64, dump->separator ? 0 : 16, address);
}

static void write_access(const Dump *dump, const Sample *sample, u64 ip, const Access *access,
                         const Location *location)
{
    const int width = dump->separator ? 0 : 5;
    text_signed(dump->out, sample->pid, width);
    text_signed(next_cell(dump), sample->tid, width);
    write_address(dump, ip);
    write_address(dump, access->address);
    if (dump->mode->shows_physical_address && access->certainty == ADDRESS_ESTIMATED)
        text_add(next_cell(dump), "N/A");
    else if (dump->mode->shows_physical_address)
        write_address(dump, access->physical_address);
    if (dump->mode->shows_page_size)
        page_size_text_write(access->page_size, next_cell(dump));
    if (access->certainty == ADDRESS_ESTIMATED)
        text_padded(next_cell(dump), "N/A", width);
    else
        text_unsigned(next_cell(dump), sample->weight, width);
    g_string_append_printf(next_cell(dump), "0x%0*" PRIx64, width ? 6 : 0, access->source);
    const Symbol *function = location_sampled_function(location);
    g_string_append_printf(next_cell(dump), "%s:%s\n", location->binary->long_name,
                           function ? function->name : "???");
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
    const Dump *dump = context;
    return terminal_write_if_full(dump->terminal, dump->out);
}

u64 access_dump_write(Session *session, const Filter *filter, const MemoryMode *mode,
                      const char *separator, Terminal *terminal)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "# PID, TID, IP, ADDR, %s%sLOCAL WEIGHT, DSRC, SYMBOL\n",
                    mode->shows_physical_address ? "PHYS ADDR, " : "",
                    mode->shows_page_size ? "DATA PAGE SIZE, " : "");
    Dump dump = {filter, mode, separator, terminal, out};
    catalog_set_detail(session->catalog, DETAIL_SYMBOLS);
    drive_ordered(session, &(Visitor){&dump, visit, flush, .is_sequential = true});
    terminal_write(terminal, out);
    return dump.unknown;
}
