#include "commands/kvm/vm_exit_text.h"

#include "ui/json_text.h"

enum { NAME_WIDTH = 20 };

static double microseconds(u64 ns)
{
    return (double)ns / 1000;
}

void vm_exit_text_write(const VmExits *exits, const char *pids, GString *out)
{
    static const char *const headings[] = {"VM-EXIT", "MMIO Access", "IO Port Access"};
    g_autoptr(GPtrArray) rows = vm_exits_sorted(exits);
    u64 count = 0, time = 0;
    int width = NAME_WIDTH;
    FOR_EACH_POINTER(ExitRow, row, rows) {
        count += row->count;
        time += row->time.total;
        width = MAX(width, (int)strlen(row->name));
    }
    g_string_append_printf(
        out, pids ? "\n\nAnalyze events for pid(s) %s, " : "\n\nAnalyze events for all VMs, ",
        pids);
    g_string_append_printf(out,
                           exits->options->vcpu < 0 ? "all VCPUs:\n\n" : "VCPU %" PRId64 ":\n\n",
                           exits->options->vcpu);
    g_string_append_printf(
        out, "%*s    Samples  Samples%%     Time%%    Min Time    Max Time         Avg time\n\n",
        width, headings[exits->options->grouping]);
    FOR_EACH_POINTER(ExitRow, row, rows)
        g_string_append_printf(
            out, "%*s %10" PRIu64 " %8.2f%% %8.2f%% %9.2fus %9.2fus %9.2fus ( +-%7.2f%% )\n", width,
            row->name, row->count, percent_of(row->count, count), percent_of(row->time.total, time),
            microseconds(row->time.least), microseconds(row->time.most),
            microseconds(stats_mean(&row->time)), stats_error(&row->time));
    g_string_append_printf(out,
                           "\nTotal Samples:%" PRIu64 ", Total events handled time:%.2fus.\n\n",
                           count, microseconds(time));
}

void vm_exit_json_write(const VmExits *exits, GString *out)
{
    g_autoptr(GPtrArray) rows = vm_exits_sorted(exits);
    json_t *list = json_array();
    FOR_EACH_POINTER(ExitRow, row, rows)
        json_array_append_new(list,
                              json_pack("{ss so so}", "name", row->name, "count",
                                        json_count(row->count), "time", json_stats(&row->time)));
    json_text_document(out, json_pack("{so so}", "lost_samples",
                                      json_count(record_stats_lost(&exits->session->stats)), "rows",
                                      list));
}
