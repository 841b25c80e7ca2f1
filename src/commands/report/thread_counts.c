#include "commands/report/thread_counts.h"

#include "base/error.h"
#include "ui/table/printer.h"

typedef struct {
    ThreadId id;
    GArray *counts; /* u64, by event */
} ThreadCount;

/* Each member of a group has a record of its own, which has the others' values too. */
static u64 own_value(const Sample *read, const Event *event)
{
    const u32 member =
        event->attr.read_format & PERF_FORMAT_GROUP ? event->index - event->leader : 0;
    return member < sample_counter_count(read, event) ? sample_counter(read, event, member).value
                                                      : 0;
}

/* A thread has a record for each CPU that the event was opened on. */
static void visit(void *context, Worker *worker)
{
    const ThreadCounts *counts = context;
    const Record *record = &worker->current->record;
    if (record->type != PERF_RECORD_READ)
        return;
    Sample read = {0};
    if (!sample_decode_read(record, worker->event, &read))
        return record_stats_add_malformed(&worker->stats, record);
    if (!filter_selects_thread(counts->filter, worker->stacks.thread.comm, read.pid, read.tid))
        return;
    const ThreadId id = {.pid = read.pid, .tid = read.tid};
    ThreadCount *thread = intern(counts->threads, &id, sizeof id);
    if (!thread->counts)
        *thread = (ThreadCount){.id = id, .counts = ARRAY_OF(u64)};
    *ARRAY_SLOT(u64, thread->counts, worker->event->index) += own_value(&read, worker->event);
}

const Visitor *thread_counts_init(ThreadCounts *counts, const Filter *filter)
{
    *counts = (ThreadCounts){.filter = filter,
                             .threads = intern_table_new(sizeof(ThreadCount)),
                             .visitor = {.context = counts, .visit = visit}};
    return &counts->visitor;
}

void thread_counts_clear(ThreadCounts *counts)
{
    FOR_EACH_POINTER(ThreadCount, thread, intern_values(counts->threads))
        g_array_unref(thread->counts);
    intern_table_free(counts->threads);
}

bool thread_counts_check(const Session *session, GError **error)
{
    return session->stats.records[PERF_RECORD_READ] ||
           fail(error, ERROR_NOT_FOUND,
                "--threads: the recording has no counts of threads (record with --stat a command "
                "that starts some; or use --sort tid)");
}

enum { PID, TID, NAME, CONFIG, COUNT, COLUMNS };
static const TableColumn columns[COLUMNS] = {
    [PID] = {"PID", "pid"}, [TID] = {"TID", "tid"},       [NAME] = {"Name", "event"},
    [CONFIG] = {"Raw"},     [COUNT] = {"Count", "count"},
};

typedef struct {
    const ThreadCounts *counts;
    const GPtrArray *events; /* that count something */
    bool is_raw;
    TablePrinter *printer;
} CountTable;

static void end_row(const CountTable *table, const ThreadCount *thread, bool only_measures)
{
    printer_set_signed(table->printer, PID, thread->id.pid);
    printer_set_signed(table->printer, TID, thread->id.tid);
    if (only_measures)
        printer_measure_row(table->printer);
    else
        printer_write_row(table->printer);
}

static void give_rows(const CountTable *table, bool only_measures)
{
    TablePrinter *printer = table->printer;
    FOR_EACH_POINTER(ThreadCount, thread, intern_values(table->counts->threads)) {
        FOR_EACH_POINTER(Event, event, table->events) {
            printer_set_unsigned(printer, table->is_raw ? COUNT : COLUMNS + event->index,
                                 *ARRAY_SLOT(u64, thread->counts, event->index));
            if (!table->is_raw)
                continue;
            printer_set_text(printer, NAME, event->name);
            g_string_printf(printer_compose(printer, CONFIG), "%" PRIx64, event->attr.config);
            end_row(table, thread, only_measures);
        }
        if (!table->is_raw)
            end_row(table, thread, only_measures);
    }
}

void thread_counts_write(const ThreadCounts *counts, const Header *header, bool is_raw,
                         TableOutput *output)
{
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    FOR_EACH_POINTER(Event, event, header->events)
        if (!attr_is_dummy(&event->attr) && !event_wait_kind(event))
            g_ptr_array_add(events, event);
    g_autoptr(TablePrinter) printer = printer_new(
        output,
        &(TableStyle){.key = "threads", .indent = "  ", .heading_indent = "# ", .gap = "  "});
    const CountTable table = {
        .counts = counts, .events = events, .is_raw = is_raw || output->format, .printer = printer};
    printer_add_columns(printer, columns, table.is_raw ? COLUMNS : NAME);
    FOR_EACH_POINTER(Event, event, events)
        if (!table.is_raw)
            printer_add_column(printer, COLUMNS + event->index,
                               &(TableColumn){.heading = event->name});
    give_rows(&table, true);
    table_output_open_object(output, NULL);
    printer_begin(printer);
    printer_write_heading(printer);
    give_rows(&table, false);
    printer_end(printer);
    table_output_close_object(output);
}
