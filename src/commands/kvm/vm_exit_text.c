#include "commands/kvm/vm_exit_text.h"

#include "ui/table/stats_cells.h"

enum { NAME, COUNT, COUNT_SHARE, TIME_SHARE, TIME, MEAN_LAST = TIME + STATS_CELLS, MEAN_ERROR };

#define MICROSECONDS 11, COLUMN_MICROSECONDS, .suffix = "us", .group = "time"

static void add_columns(TablePrinter *printer, ExitGrouping grouping)
{
    static const char *const headings[] = {"VM-EXIT", "MMIO Access", "IO Port Access"};
    const TableColumn columns[] = {
        [NAME] = {headings[grouping], "name", 20},
        [COUNT] = {"Samples", "count", 10},
        [COUNT_SHARE] = {"Samples%", NULL, 9, COLUMN_PERCENT},
        [TIME_SHARE] = {"Time%", NULL, 9, COLUMN_PERCENT},
        [TIME + STATS_COUNT] = {.key = "count", .group = "time"},
        [TIME + STATS_TOTAL] = {.key = "total_ns", .group = "time"},
        [TIME + STATS_MIN] = {"Min Time", "min_ns", MICROSECONDS},
        [TIME + STATS_MEAN] = {.key = "mean_ns", .group = "time"},
        [TIME + STATS_MAX] = {"Max Time", "max_ns", MICROSECONDS},
        [MEAN_LAST] = {"        Avg time", NULL, MICROSECONDS},
        [MEAN_ERROR] = {"", NULL, 10, COLUMN_PERCENT, .prefix = "( +-", .suffix = " )",
                        .is_optional = true},
    };
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
}

void slow_exit_write(const SlowExit *slow, GString *out)
{
    g_string_append_printf(
        out, "%" PRIu64 " VM %d, vcpu %" PRId64 ": %s event took %" PRIu64 "usec\n", slow->ended_at,
        slow->pid, slow->vcpu, slow->row->name, slow->duration / 1000);
}

void vm_exits_write(const VmExits *exits, const GPtrArray *rows, const char *pids,
                    TableOutput *output)
{
    g_autoptr(TablePrinter) printer = printer_new(output, &(TableStyle){.key = "rows"});
    add_columns(printer, exits->options->grouping);
    u64 count = 0, time = 0;
    FOR_EACH_POINTER(ExitRow, row, rows) {
        count += row->count;
        time += row->time.total;
        printer_set_text(printer, NAME, row->name);
        printer_measure_row(printer);
    }
    table_output_open_object(output, NULL);
    table_output_members(output, json_pack("{so}", "lost_samples",
                                           json_count(record_stats_lost(&exits->session->stats))));
    table_output_text(
        output, pids ? "\n\nAnalyze events for pid(s) %s, " : "\n\nAnalyze events for all VMs, ",
        pids);
    table_output_text(output, exits->options->vcpu < 0 ? "all VCPUs:\n\n" : "VCPU %" PRId64 ":\n\n",
                      exits->options->vcpu);
    printer_begin(printer);
    printer_write_heading(printer);
    table_output_text(output, "\n");
    FOR_EACH_POINTER(ExitRow, row, rows) {
        printer_set_text(printer, NAME, row->name);
        printer_set_unsigned(printer, COUNT, row->count);
        printer_set_real(printer, COUNT_SHARE, percent_of(row->count, count), 2);
        printer_set_real(printer, TIME_SHARE, percent_of(row->time.total, time), 2);
        stats_set_cells(printer, TIME, &row->time);
        printer_set_unsigned(printer, MEAN_LAST, stats_mean(&row->time));
        printer_set_real(printer, MEAN_ERROR, stats_error(&row->time), 2);
        printer_write_row(printer);
    }
    printer_end(printer);
    table_output_text(output, "\nTotal Samples:%" PRIu64 ", Total events handled time:%.2fus.\n\n",
                      count, (double)time / 1000);
    table_output_close_object(output);
}
