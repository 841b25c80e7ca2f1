/* The tables of `kwork top`. */
#include "commands/kwork/kwork_text.h"
#include "ui/table/printer.h"

enum { BAR_WIDTH = 30 };

static void write_totals(const Usage *usage, GString *out)
{
    CpuUsage all = {0};
    u64 count = 0;
    FOR_EACH(CpuUsage, cpu, usage->cpus) {
        count += cpu->is_seen;
        all.idle += cpu->idle;
        all.irq += cpu->irq;
        all.softirq += cpu->softirq;
    }
    const u64 total = count * usage->span;
    text_milliseconds(g_string_append(out, "\nTotal  : "), total, 10);
    text_unsigned(g_string_append(out, " ms, "), count, 0);
    text_percent(g_string_append(out, " cpus\n%Cpu(s): "), percent_of(all.idle, total), 7);
    text_percent(g_string_append(out, " id, "), percent_of(all.irq, total), 7);
    text_percent(g_string_append(out, " hi, "), percent_of(all.softirq, total), 7);
    text_add(out, " si\n");
}

static void write_cpus(const Usage *usage, TableOutput *output)
{
    enum { CPU, BAR, LOAD, TASKS, IRQ, SOFTIRQ, IDLE };
    static const TableColumn columns[] = {
        [CPU] = {"", "cpu", -3, .prefix = "%Cpu"},
        [BAR] = {"", NULL, -BAR_WIDTH, .prefix = "["},
        [LOAD] = {"", NULL, 8, COLUMN_PERCENT, .suffix = "]"},
        [TASKS] = {.key = "tasks_ns"},
        [IRQ] = {.key = "irq_ns"},
        [SOFTIRQ] = {.key = "softirq_ns"},
        [IDLE] = {.key = "idle_ns"},
    };
    g_autoptr(TablePrinter) printer = printer_new(output, &(TableStyle){.key = "cpus"});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    printer_begin(printer);
    for (guint i = 0; i < usage->cpus->len; i++) {
        const CpuUsage *cpu = &g_array_index(usage->cpus, CpuUsage, i);
        if (!cpu->is_seen)
            continue;
        const double load = MIN(percent_of(cpu->busy + cpu->irq + cpu->softirq, usage->span), 100);
        printer_set_unsigned(printer, CPU, i);
        text_repeat(printer_compose(printer, BAR), '|', (i64)(load * BAR_WIDTH / 100));
        printer_set_real(printer, LOAD, load, 2);
        printer_set_unsigned(printer, TASKS, cpu->busy);
        printer_set_unsigned(printer, IRQ, cpu->irq);
        printer_set_unsigned(printer, SOFTIRQ, cpu->softirq);
        printer_set_unsigned(printer, IDLE, cpu->idle);
        printer_write_row(printer);
    }
    printer_end(printer);
}

static void write_tasks(const Usage *usage, TableOutput *output)
{
    enum { TID, SHARE, RUNTIME, COMM };
    static const TableColumn columns[] = {
        [TID] = {"PID", "tid", 7},
        [SHARE] = {"%CPU", "percent", 6},
        [RUNTIME] = {"RUNTIME", "runtime_ns", 16, COLUMN_MILLISECONDS, .suffix = " ms"},
        [COMM] = {"COMMAND", "comm", -16},
    };
    g_autoptr(TablePrinter) printer = printer_new(
        output, &(TableStyle){.key = "tasks", .indent = "  ", .gap = "  ", .trims_lines = true});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    printer_begin(printer);
    table_output_text(output, "\n");
    printer_write_heading(printer);
    printer_write_rule(printer, '-');
    FOR_EACH(TaskUsage, task, usage->tasks) {
        printer_set_signed(printer, TID, task->tid);
        printer_set_real(printer, SHARE, percent_of(task->runtime, usage->span), 2);
        printer_set_unsigned(printer, RUNTIME, task->runtime);
        printer_set_text(printer, COMM, task->comm);
        printer_write_row(printer);
    }
    printer_end(printer);
}

void usage_write(const Usage *usage, TableOutput *output)
{
    table_output_members(output, json_pack("{so}", "span_ns", json_count(usage->span)));
    if (output->format == TABLE_TEXT)
        write_totals(usage, output->out);
    if (output->format != TABLE_CSV)
        write_cpus(usage, output);
    write_tasks(usage, output);
}
