#include "commands/trace/latency/latency_table.h"

#include "base/text.h"
#include "commands/trace/latency/slow_stacks.h"
#include "ui/short_name.h"
#include "ui/table/printer.h"

enum { NAME_WIDTH = 44, ALL_RANGES = 64 };

enum { NAME, KIND, BINARY, COUNT, P50, P90, P99, MAXIMUM, TOTAL };
enum {
    UNFINISHED = TOTAL + 1,
    UNSTARTED,
    DISCARDED,
    INLINED,
    INNER_HITS,
    HISTOGRAM,
    SLOW_FROM,
    STACKS
};

#define TIME 10, COLUMN_DURATION, .null_text = "-"

static const TableColumn columns[] = {
    [NAME] = {"Function", "name", -8},     [KIND] = {.key = "kind"},
    [BINARY] = {"In", "binary", -2},       [COUNT] = {"Calls", "count", 7},
    [P50] = {"p50", "p50_ns", TIME},       [P90] = {"p90", "p90_ns", TIME},
    [P99] = {"p99", "p99_ns", TIME},       [MAXIMUM] = {"Max", "max_ns", TIME},
    [TOTAL] = {"Total", "total_ns", TIME}, [UNFINISHED] = {.key = "unfinished"},
    [UNSTARTED] = {.key = "unstarted"},    [DISCARDED] = {.key = "discarded"},
    [INLINED] = {.key = "inlined_places"}, [INNER_HITS] = {.key = "inner_hits"},
    [HISTOGRAM] = {.key = "histogram"},    [SLOW_FROM] = {.key = "slow_from_ns"},
    [STACKS] = {.key = "slow_stacks"},
};

static const char *const kinds[] = {
    [TIMED_USER] = "user", [TIMED_KERNEL] = "kernel", [TIMED_SYSCALL] = "syscall"};

static void set_times(TablePrinter *printer, const TimedFunction *function)
{
    const Durations *durations = &function->durations;
    const unsigned percents[] = {[P50] = 50, [P90] = 90, [P99] = 99, [MAXIMUM] = 100};
    printer_set_unsigned(printer, COUNT, durations->stats.count);
    printer_set_unsigned(printer, TOTAL, durations->stats.total);
    for (unsigned id = P50; id <= MAXIMUM; id++) {
        if (durations->stats.count)
            printer_set_unsigned(printer, id, durations_percentile(durations, percents[id]));
        else
            printer_set_null(printer, id);
    }
}

void latency_write_name(const char *name, GString *out)
{
    g_autofree char *printable = text_dup_printable(name);
    short_name_write(printable, NAME_WIDTH, "…", out);
}

void latency_write_table(const GPtrArray *functions, guint most_rows, GString *out)
{
    TableOutput output = {.out = out};
    g_autoptr(TablePrinter) printer = printer_new(&output, &(TableStyle){0});
    const guint count = MIN(functions->len, most_rows);
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    for (int writes = false; writes <= true; writes++) {
        if (writes)
            printer_write_heading(printer);
        for (guint i = 0; i < count; i++) {
            const TimedFunction *function = functions->pdata[i];
            latency_write_name(function->name, printer_compose(printer, NAME));
            printer_set_text(printer, BINARY, function->file ?: kinds[function->kind]);
            set_times(printer, function);
            if (writes)
                printer_write_row(printer);
            else
                printer_measure_row(printer);
        }
    }
    if (count < functions->len)
        table_output_text(&output, "... and %u more (see --json or --csv)\n",
                          functions->len - count);
}

static json_t *histogram_json(const Durations *durations)
{
    g_autoptr(GArray) ranges = durations_histogram(durations, ALL_RANGES);
    json_t *list = json_array();
    FOR_EACH(DurationRange, range, ranges)
        json_array_append_new(list, json_pack("{sososo}", "from_ns", json_count(range->from),
                                              "below_ns", json_count(range->below), "count",
                                              json_count(range->count)));
    return list;
}

static json_t *text_or_null(const char *untrusted)
{
    g_autofree char *printable = untrusted ? text_dup_printable(untrusted) : NULL;
    return printable ? json_string(printable) : json_null();
}

static json_t *stack_json(const SlowStack *stack, u64 most_callers)
{
    const TimedCall *longest = stack->calls->pdata[0];
    json_t *callers = json_array();
    bool is_cut = false;
    FOR_EACH(Caller, caller, stack->callers) {
        const Scope *scope = &caller->scope;
        is_cut |= caller->is_cut || json_array_size(callers) == (most_callers ?: G_MAXUINT64);
        if (!is_cut)
            json_array_append_new(
                callers,
                json_pack("{sosososo}", "function",
                          text_or_null(scope->symbol ? scope->symbol->name : NULL), "binary",
                          text_or_null(caller->binary), "file", text_or_null(scope->file), "line",
                          scope->line ? json_count(scope->line) : json_null()));
    }
    json_t *call = json_pack("{sosiso}", "comm", text_or_null(longest->comm), "tid",
                             ABS(longest->tid), "start_ns", json_count(longest->start));
    return json_pack("{sosososososbso}", "count", json_count(stack->calls->len), "median_ns",
                     json_count(slow_stack_median(stack)), "max_ns", json_count(longest->duration),
                     "total_ns", json_count(stack->total), "longest", call, "is_cut", is_cut,
                     "callers", callers);
}

static json_t *stacks_json(const LatencyResult *result, const TimedFunction *function)
{
    g_autoptr(GPtrArray) stacks = slow_stacks_new(function, result->catalog, 0);
    json_t *list = json_array();
    FOR_EACH_POINTER(SlowStack, stack, stacks)
        json_array_append_new(list, stack_json(stack, result->most_callers));
    return list;
}

void latency_write_data(const LatencyResult *result, TableFormat format, GString *out)
{
    TableOutput output = {.format = format, .out = out};
    g_autoptr(TablePrinter) printer = printer_new(&output, &(TableStyle){.key = "functions"});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    table_output_open_object(&output, NULL);
    table_output_members(&output, json_pack("{so}", "lost_samples", json_count(result->lost)));
    printer_begin(printer);
    FOR_EACH_POINTER(TimedFunction, function, result->functions) {
        printer_set_text(printer, NAME, function->name);
        printer_set_text(printer, KIND, kinds[function->kind]);
        printer_set_text(printer, BINARY, function->file);
        set_times(printer, function);
        printer_set_unsigned(printer, UNFINISHED, function->unfinished);
        printer_set_unsigned(printer, UNSTARTED, function->unstarted);
        printer_set_unsigned(printer, DISCARDED, function->discarded);
        printer_set_unsigned(printer, INLINED, function->inlined_places);
        printer_set_unsigned(printer, INNER_HITS, function->inner_hits);
        printer_set_json(printer, HISTOGRAM, histogram_json(&function->durations));
        printer_set_unsigned(printer, SLOW_FROM, function->least_kept);
        printer_set_json(printer, STACKS, stacks_json(result, function));
        printer_write_row(printer);
    }
    printer_end(printer);
    table_output_close_object(&output);
}
