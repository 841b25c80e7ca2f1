#include "commands/trace/text/call_summary_text.h"
#include "ui/table/stats_cells.h"

enum { CGROUP, COMM, PID, TID, EVENTS, MINOR_FAULTS, MAJOR_FAULTS, RUNTIME };
enum { NAME, CALLS, FAILURES, ERRORS, TIME };

#define MSEC 9, COLUMN_MILLISECONDS, .subheading = "(msec)", .group = "time"

static void add_columns(TablePrinter *threads, TablePrinter *calls, SummaryMode mode,
                        const CallSummaryLayout *layout)
{
    static const char *const thread_keys[] = {
        "cgroup", "comm", "pid", "tid", "events", "minor_faults", "major_faults", "runtime_ns"};
    if (mode == SUMMARY_BY_CGROUP)
        printer_add_column(threads, CGROUP, &(TableColumn){.key = thread_keys[CGROUP]});
    for (unsigned id = mode == SUMMARY_BY_THREAD ? COMM : EVENTS;
         id <= (layout->shows_runtime ? RUNTIME : MAJOR_FAULTS); id++)
        printer_add_column(threads, id, &(TableColumn){.key = thread_keys[id]});
    const TableColumn columns[] = {
        [NAME] = {"syscall", "name", -18},
        [CALLS] = {"calls", "count", 8},
        [FAILURES] = {"errors", layout->format == TABLE_CSV ? "failures" : NULL, 7},
        [ERRORS] = {.key = "errors"},
        [TIME + STATS_COUNT] = {.key = "count", .group = "time"},
        [TIME + STATS_TOTAL] = {"total", "total_ns", MSEC},
        [TIME + STATS_MIN] = {"min", "min_ns", MSEC},
        [TIME + STATS_MEAN] = {"avg", "mean_ns", MSEC},
        [TIME + STATS_MAX] = {"max", "max_ns", MSEC},
        [TIME + STATS_ERROR] = {"stddev", NULL, 10, COLUMN_PERCENT, .subheading = "(%)"},
    };
    printer_add_columns(calls, columns, G_N_ELEMENTS(columns));
}

static void write_call(TablePrinter *printer, const CallTotals *call,
                       const CallSummaryLayout *layout, TableOutput *output)
{
    g_autoptr(GString) error_lines = g_string_new(NULL);
    json_t *errors = json_object();
    for (guint i = 0; call->errors && i < call->error_counts->len; i++) {
        const ErrorCount *error = &g_array_index(call->error_counts, ErrorCount, i);
        g_autofree char *label =
            error->name ? g_strdup(error->name) : g_strdup_printf("errno %u", error->number);
        json_object_set_new(errors, label, json_count(error->count));
        g_string_append_printf(error_lines, "\t\t\t\t%s: %" PRIu64 "\n", label, error->count);
    }
    printer_set_text(printer, NAME, call->name);
    printer_set_unsigned(printer, CALLS, call->calls);
    printer_set_unsigned(printer, FAILURES, call->errors);
    printer_set_json(printer, ERRORS, errors);
    stats_set_cells(printer, TIME, &call->time);
    printer_write_row(printer);
    if (layout->shows_errors)
        table_output_text(output, "%s", error_lines->str);
}

static void write_calls(TablePrinter *printer, const GArray *calls, const CallSummaryLayout *layout,
                        TableOutput *output)
{
    const guint count = (guint)MIN(calls->len, layout->most_rows ?: G_MAXUINT);
    printer_begin(printer);
    printer_write_heading(printer);
    printer_write_rule(printer, '-');
    for (guint i = 0; i < count; i++)
        write_call(printer, &g_array_index(calls, CallTotals, i), layout, output);
    if (count < calls->len)
        table_output_text(output, "   ... and %u more\n", calls->len - count);
    table_output_text(output, "\n\n");
    printer_end(printer);
}

static char *cgroup_name(const ThreadTotals *totals)
{
    return totals->cgroup_path ? g_strdup(totals->cgroup_path)
                               : g_strdup_printf("id:%" PRIu64, totals->cgroup);
}

static void write_thread_title(const CallSummary *summary, const ThreadTotals *thread,
                               const CallSummaryLayout *layout, GString *out)
{
    g_autofree char *cgroup = cgroup_name(thread);
    if (summary->mode == SUMMARY_BY_THREAD)
        g_string_append_printf(out, " %s (%d)", thread->comm ?: "[unknown]", ABS(thread->tid));
    else
        g_string_append_printf(out, summary->mode == SUMMARY_TOTAL ? " total" : " cgroup %s",
                               cgroup);
    g_string_append_printf(out, ", %" PRIu64 " events", thread->events);
    if (summary->mode != SUMMARY_TOTAL)
        g_string_append_printf(out, ", %.1f%%", percent_of(thread->events, summary->events));
    if (thread->major_faults)
        g_string_append_printf(out, ", %" PRIu64 " majfaults", thread->major_faults);
    if (thread->minor_faults)
        g_string_append_printf(out, ", %" PRIu64 " minfaults", thread->minor_faults);
    if (layout->shows_runtime)
        g_string_append_printf(out, ", %.3f msec", (double)thread->runtime / NS_PER_MS);
    text_add(out, "\n\n");
}

static void set_thread_cells(TablePrinter *printer, const ThreadTotals *thread)
{
    g_autofree char *cgroup = cgroup_name(thread);
    if (printer_shows(printer, CGROUP))
        text_add(printer_compose(printer, CGROUP), cgroup);
    printer_set_text(printer, COMM, thread->comm);
    if (thread->pid < 0)
        printer_set_null(printer, PID);
    else
        printer_set_signed(printer, PID, thread->pid);
    printer_set_signed(printer, TID, ABS(thread->tid));
    printer_set_unsigned(printer, EVENTS, thread->events);
    printer_set_unsigned(printer, MINOR_FAULTS, thread->minor_faults);
    printer_set_unsigned(printer, MAJOR_FAULTS, thread->major_faults);
    printer_set_unsigned(printer, RUNTIME, thread->runtime);
}

void call_summary_write(const CallSummary *summary, const CallSummaryLayout *layout, u64 lost,
                        GString *out)
{
    TableOutput output = {.format = layout->format, .out = out};
    g_autoptr(TablePrinter) threads = printer_new(&output, &(TableStyle){.key = "threads"});
    g_autoptr(TablePrinter) calls =
        printer_new(&output, &(TableStyle){.key = "calls", .indent = "   ", .parent = threads});
    add_columns(threads, calls, summary->mode, layout);
    table_output_open_object(&output, NULL);
    table_output_members(&output, json_pack("{so}", "lost_samples", json_count(lost)));
    table_output_text(&output, "\n Summary of events:\n\n");
    printer_begin(threads);
    FOR_EACH_POINTER(ThreadTotals, thread, summary->threads) {
        if (!thread->events)
            continue;
        if (layout->format == TABLE_TEXT)
            write_thread_title(summary, thread, layout, out);
        set_thread_cells(threads, thread);
        printer_open_row(threads);
        if (thread->calls->len || layout->format != TABLE_TEXT)
            write_calls(calls, thread->calls, layout, &output);
        printer_close_row(threads);
    }
    printer_end(threads);
    table_output_close_object(&output);
}
