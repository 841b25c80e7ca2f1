/* `ftrace profile`: the calls and the time of each kernel function. */
#include "base/file/file.h"
#include "commands/ftrace/raw_events.h"
#include "system/kallsyms.h"
#include "ui/table/stats_cells.h"

#include <fcntl.h>

typedef enum { BY_TOTAL, BY_MEAN, BY_MAX, BY_COUNT, BY_NAME } ProfileOrder;

typedef struct {
    FtraceOptions ftrace;
    ProfileOrder order;
} Settings;

typedef struct {
    u64 address;
    Stats stats;
    char *name;
} CalledFunction;

static bool parse_order(void *target, const char *value, GError **error)
{
    static const char *const names[] = {"total", "avg", "max", "count", "name"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (str_equal(value, names[i])) {
            *(ProfileOrder *)target = (ProfileOrder)i;
            return true;
        }
    }
    return fail(error, ERROR_INVALID, "'%s' is not one of total, avg, max, count and name", value);
}

static const Option options[] = {
    {.include = ftrace_filter_options, .offset = offsetof(Settings, ftrace)},
    {'s', "sort", "KEY", "total (default), avg, max, count or name", offsetof(Settings, order),
     parse_order},
    {0, "graph-opts", "LIST", "nosleep-time, noirqs, thresh=MICROSECONDS and depth=N",
     offsetof(Settings, ftrace), option_graph_timing_words},
    {.include = ftrace_run_options, .offset = offsetof(Settings, ftrace)},
    {.include = format_options, .offset = offsetof(Settings, ftrace.format)},
    OPTIONS_END,
};

static void settings_clear(Settings *settings)
{
    ftrace_options_clear(&settings->ftrace);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)

static void called_function_free(void *function)
{
    g_free(((CalledFunction *)function)->name);
    g_free(function);
}

static void count_call(void *functions, u64 address, u64 ns)
{
    CalledFunction *function = g_hash_table_lookup(functions, &address);
    if (!function) {
        function = g_memdup2(&(CalledFunction){.address = address}, sizeof *function);
        g_hash_table_insert(functions, &function->address, function);
    }
    stats_add(&function->stats, ns);
}

/* Of a function's aliases, ftrace knows the first. NULL if addresses are hidden. */
static char *name_at(const GArray *lines, u64 address)
{
    const KallsymsLine *all = (const KallsymsLine *)lines->data;
    size_t index = UPPER_BOUND(KallsymsLine, address, all, lines->len, address);
    if (!index-- || !all[index].address)
        return NULL;
    while (index && all[index - 1].address == all[index].address)
        index--;
    return g_strndup((const char *)all[index].name.data, all[index].name.size);
}

static GPtrArray *named_functions(GHashTable *by_address)
{
    g_autoptr(GBytes) text = file_read_at(AT_FDCWD, HOST_KALLSYMS);
    g_autoptr(GArray) lines = kallsyms_sorted_lines(bytes_view(text));
    GPtrArray *functions = g_ptr_array_new();
    bool are_hidden = false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_address);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        CalledFunction *function = value;
        char *name = name_at(lines, function->address);
        are_hidden |= !name;
        function->name = name ?: g_strdup_printf("%#" PRIx64, function->address);
        g_ptr_array_add(functions, function);
    }
    if (are_hidden)
        terminal_say("warning: " HOST_KALLSYMS " gives no addresses, so functions have no names "
                     "(see the sysctl kernel.kptr_restrict)");
    return functions;
}

static u64 figure_of(const Stats *stats, ProfileOrder order)
{
    const u64 figures[] = {[BY_TOTAL] = stats->total,
                           [BY_MEAN] = stats_mean(stats),
                           [BY_MAX] = stats->most,
                           [BY_COUNT] = stats->count,
                           [BY_NAME] = 0};
    return figures[order];
}

static int compare_functions(const void *first, const void *second, void *context)
{
    const CalledFunction *a = *(CalledFunction *const *)first,
                         *b = *(CalledFunction *const *)second;
    const ProfileOrder order = *(const ProfileOrder *)context;
    return COMPARE(figure_of(&b->stats, order), figure_of(&a->stats, order))
               ?: strcmp(a->name, b->name) ?: COMPARE(a->address, b->address);
}

static void write_table(const GPtrArray *functions, TableOutput *output)
{
    enum { TOTAL_US = STATS_CELLS, MEAN_US, MAX_US, CALLS, NAME };
    static const TableColumn columns[] = {
        [STATS_COUNT] = {.key = "count"},   [STATS_TOTAL] = {.key = "total_ns"},
        [STATS_MIN] = {.key = "min_ns"},    [STATS_MEAN] = {.key = "mean_ns"},
        [STATS_MAX] = {.key = "max_ns"},    [TOTAL_US] = {"Total (us)", NULL, 11},
        [MEAN_US] = {"Avg (us)", NULL, 10}, [MAX_US] = {"Max (us)", NULL, 10},
        [CALLS] = {"Count", NULL, 10},      [NAME] = {"Function", "function", .gap = "   "},
    };
    g_autoptr(TablePrinter) printer = printer_new(
        output, &(TableStyle){.key = "functions", .indent = " ", .heading_indent = "#"});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    printer_begin(printer);
    printer_write_heading(printer);
    FOR_EACH_POINTER(CalledFunction, function, functions) {
        const Stats *stats = &function->stats;
        stats_set_cells(printer, 0, stats);
        printer_set_real(printer, TOTAL_US, (double)stats->total / 1e3, 3);
        printer_set_real(printer, MEAN_US, (double)stats_mean(stats) / 1e3, 3);
        printer_set_real(printer, MAX_US, (double)stats->most / 1e3, 3);
        printer_set_unsigned(printer, CALLS, stats->count);
        printer_set_text(printer, NAME, function->name);
        printer_write_row(printer);
    }
    printer_end(printer);
}

static bool run(Invocation *invocation, GError **error)
{
    g_auto(Settings) settings = {.ftrace = ftrace_options_new(GRAPH_TRACER)};
    g_autoptr(GHashTable) by_address =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, called_function_free);
    u64 lost;
    if (!invocation_parse(invocation, &settings, error) ||
        !format_options_check(invocation, "", "", error) ||
        !raw_events_time_calls(invocation, &settings.ftrace, count_call, by_address, &lost, error))
        return false;
    g_autoptr(GPtrArray) functions = named_functions(by_address);
    g_ptr_array_sort_with_data(functions, compare_functions, &settings.order);
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.format = settings.ftrace.format, .out = out};
    table_output_open_object(&output, NULL);
    table_output_members(&output, json_pack("{so}", "lost_events", json_count(lost)));
    write_table(functions, &output);
    table_output_close_object(&output);
    return terminal_write(&invocation->terminal, out);
}

const Command ftrace_profile = {
    .name = "ftrace profile",
    .operands = WORKLOAD_OPERANDS,
    .summary = "Count and time the calls of every kernel function",
    .options = options,
    .runs_a_command = true,
    .run = run,
};
