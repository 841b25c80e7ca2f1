#include "commands/sched/sched_text.h"

enum {
    RULE_WIDTH = 178,
    TOTAL_RULE_WIDTH = 51,
    BAR_WIDTH = 40,
    HISTOGRAM_RULE_WIDTH = 45 + BAR_WIDTH
};

enum { TASK, COMM, TID, THREADS, RUNTIME, SWITCHES, DELAYS, TOTAL, MEAN, LONGEST, START, END, P50 };

static const unsigned percentiles[] = {50, 95, 99};

#define DELAY .unit = COLUMN_MILLISECONDS, .suffix = " ms", .null_text = "-", .group = "delay"
#define MOMENT .unit = COLUMN_SECONDS, .suffix = " s", .null_text = "0.000000", .group = "delay"

static const TableColumn columns[] = {
    [TASK] = {"Task", NULL, -22},
    [COMM] = {.key = "comm"},
    [TID] = {.key = "tid"},
    [THREADS] = {.key = "threads"},
    [RUNTIME] = {"Runtime ms ", "runtime_ns", 14, COLUMN_MILLISECONDS, .gap = "|", .suffix = " ms"},
    [SWITCHES] = {"Switches", "switches", 9},
    [DELAYS] = {.key = "count", .group = "delay", .nulls_group = true},
    [TOTAL] = {.key = "total_ns", .group = "delay"},
    [MEAN] = {"Avg delay ms   ", "mean_ns", 11, .prefix = " avg:", DELAY},
    [LONGEST] = {"Max delay ms   ", "max_ns", 11, .prefix = " max:", DELAY},
    [START] = {"Max delay start          ", "max_start_ns", 15, .prefix = " max start:", MOMENT},
    [END] = {"Max delay end          ", NULL, 15, .prefix = " max end:", MOMENT},
    [P50] = {"p50 delay", "p50_ns", 11, DELAY},
    {"p95 delay", "p95_ns", 11, DELAY},
    {"p99 delay", "p99_ns", 11, DELAY},
};

static void write_rule(int width, TableOutput *output)
{
    g_autofree char *rule = g_strnfill((gsize)width, '-');
    table_output_text(output, " %s\n", rule);
}

static void write_row(const LatencyRow *row, TablePrinter *printer)
{
    const bool is_merged = row->task_count > 1;
    g_string_printf(printer_compose(printer, TASK), is_merged ? "%s:(%d)" : "%s:%d",
                    row->task->comm, is_merged ? (int)row->task_count : row->task->tid);
    printer_set_text(printer, COMM, row->task->comm);
    if (is_merged)
        printer_set_null(printer, TID);
    else
        printer_set_signed(printer, TID, row->task->tid);
    printer_set_unsigned(printer, THREADS, row->task_count);
    printer_set_unsigned(printer, RUNTIME, row->runtime);
    printer_set_unsigned(printer, SWITCHES, row->switches);
    printer_set_unsigned(printer, DELAYS, row->delay.count);
    printer_set_unsigned(printer, TOTAL, row->delay.total);
    printer_set_unsigned(printer, MEAN, stats_mean(&row->delay));
    printer_set_unsigned(printer, LONGEST, row->delay.most);
    printer_set_unsigned(printer, START, row->longest_start);
    printer_set_unsigned(printer, END, row->longest_start + row->delay.most);
    for (unsigned i = 0; i < G_N_ELEMENTS(percentiles); i++)
        printer_set_unsigned(printer, P50 + i, latency_percentile(row, percentiles[i]));
    for (unsigned id = DELAYS; !row->delay.count && id < G_N_ELEMENTS(columns); id++)
        printer_set_null(printer, id);
    printer_write_row(printer);
}

void latency_write(const GArray *rows, TableOutput *output)
{
    g_autoptr(TablePrinter) printer =
        printer_new(output, &(TableStyle){.key = "rows", .indent = "  ", .gap = " |"});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    printer_begin(printer);
    table_output_text(output, "\n");
    write_rule(RULE_WIDTH, output);
    printer_write_heading(printer);
    write_rule(RULE_WIDTH, output);
    u64 runtime = 0, switches = 0;
    FOR_EACH(LatencyRow, row, rows) {
        write_row(row, printer);
        runtime += row->runtime;
        switches += row->switches;
    }
    printer_end(printer);
    write_rule(RULE_WIDTH, output);
    g_autoptr(GString) ms = g_string_new(NULL);
    text_milliseconds(ms, runtime, 11);
    table_output_text(output, "  TOTAL:                |%s ms |%9" PRIu64 " |\n", ms->str,
                      switches);
    write_rule(TOTAL_RULE_WIDTH, output);
}

void latency_histogram_write(const LatencyHistogram *histogram, TableOutput *output)
{
    enum { FROM, TO, COUNT, SHARE, BAR };
    static const TableColumn bucket_columns[] = {
        [FROM] = {"Delay ms", "from_ns", 10, COLUMN_MILLISECONDS},
        [TO] = {"", NULL, 9, COLUMN_MILLISECONDS, .gap = " ", .prefix = "to ", .null_text = "-"},
        [COUNT] = {"Count", "count", 9},
        [SHARE] = {"Share", NULL, 8, COLUMN_PERCENT},
        [BAR] = {"", .gap = " | "},
    };
    const u64 *counts = histogram->counts;
    u64 total = 0, most = 1;
    unsigned used = 0;
    for (unsigned i = 0; i < LATENCY_BUCKETS; i++) {
        total += counts[i];
        most = MAX(most, counts[i]);
        used = counts[i] ? i + 1 : used;
    }
    g_autoptr(TablePrinter) printer =
        printer_new(output, &(TableStyle){.key = "histogram", .gap = " |", .trims_lines = true});
    printer_add_columns(printer, bucket_columns, G_N_ELEMENTS(bucket_columns));
    printer_begin(printer);
    table_output_text(output, "\n Latency Distribution Histogram\n");
    printer_write_heading(printer);
    write_rule(HISTOGRAM_RULE_WIDTH, output);
    for (unsigned i = 0; i < (output->format == TABLE_TEXT ? used : LATENCY_BUCKETS); i++) {
        printer_set_unsigned(printer, FROM, histogram->starts[i]);
        if (i + 1 < LATENCY_BUCKETS)
            printer_set_unsigned(printer, TO, histogram->starts[i + 1]);
        else
            printer_set_null(printer, TO);
        printer_set_unsigned(printer, COUNT, counts[i]);
        printer_set_real(printer, SHARE, percent_of(counts[i], total), 2);
        text_repeat(printer_compose(printer, BAR), '#',
                    (i64)((counts[i] * BAR_WIDTH + most - 1) / most));
        printer_write_row(printer);
    }
    printer_end(printer);
}
