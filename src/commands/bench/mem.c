/* The speed of copying, filling and mapping memory. */
#include "commands/bench/benchmark.h"
#include "commands/bench/mem_trial.h"

static bool parse_size(void *target, const char *value, GError **error)
{
    MemOptions *settings = target;
    settings->size_text = value;
    return option_bench_size(&settings->size, value, error);
}

static bool parse_chunk(void *target, const char *value, GError **error)
{
    *(u64 *)target = 0;
    return str_equal(value, "0") || option_bench_size(target, value, error);
}

static bool parse_page(void *target, const char *value, GError **error)
{
    const u64 *size = target;
    return option_bench_size(target, value, error) &&
           ((*size >= 4096 && !(*size & (*size - 1))) ||
            fail(error, ERROR_INVALID, "'%s' is not a page size, such as 4KB, 2MB or 1GB", value));
}

static const Option shared_options[] = {
    {'s', "size", "SIZE", "of the memory (default: 1MB)", 0, parse_size},
    {'f', "function", "NAME", "measure only this way; 'help' lists them (default: all)",
     offsetof(MemOptions, function), option_text},
    {'l', "nr_loops", "N", "go over the memory so many times (default: 1)",
     offsetof(MemOptions, loops), option_count},
    {'p', "page", "SIZE", "use pages of this size: 4KB, or huge ones such as 2MB",
     offsetof(MemOptions, page), parse_page},
    {'c', "cycles", NULL, "count cycles, and not time", offsetof(MemOptions, counts_cycles),
     option_flag},
    OPTIONS_END,
};

static const Option buffer_options[] = {
    {.include = shared_options},
    {'k', "chunk", "SIZE", "give each call only so much of the memory", offsetof(MemOptions, chunk),
     parse_chunk},
    OPTIONS_END,
};

static const Option mmap_options[] = {
    {.include = shared_options},
    {'t', "threads", "N", "map in so many threads at once (default: 1)",
     offsetof(MemOptions, threads), option_bench_count},
    {'r', "randomize", "SEED", "touch each page at a random offset", offsetof(MemOptions, seed),
     option_number},
    OPTIONS_END,
};

static void print_result(const Bench *bench, const MemOptions *settings, const Stats *costs)
{
    static const char *const speeds[] = {"bytes/sec", "KB/sec", "MB/sec", "GB/sec"};
    const double bytes = (double)settings->size * (double)settings->loops;
    const u64 cost = MAX(stats_mean(costs), 1);
    double figure = settings->counts_cycles ? (double)cost / bytes : bytes / in_seconds(cost);
    if (bench->is_simple) {
        bench_print(bench, "%f\n", figure);
        return;
    }
    size_t unit = 0;
    for (; !settings->counts_cycles && figure >= 1024 && unit + 1 < G_N_ELEMENTS(speeds); unit++)
        figure /= 1024;
    bench_print(bench, " %14f %s", figure, settings->counts_cycles ? "cycles/byte" : speeds[unit]);
    if (costs->count > 1)
        bench_print(bench, "/thread\t( +- %6.2f%% )", stats_error(costs));
    bench_print(bench, "\n");
}

static void measure_one(const Bench *bench, const MemOptions *settings, const MemFunction *function)
{
    bench_print(bench, "# function '%s' (%s)\n", function->name, function->description);
    if (!bench->is_simple)
        bench_print(bench, "# Copying %s bytes ...\n\n", settings->size_text);
    const Stats costs = mem_trial_run(settings, function);
    print_result(bench, settings, &costs);
}

static bool measure(Bench *bench, const void *context, GError **error)
{
    const MemOptions *settings = context;
    const bool lists = str_equal(settings->function, "help");
    bool is_known = lists;
    if (lists)
        bench_print(bench, "Available functions:\n");
    for (const MemFunction *each = settings->functions; each->name; each++) {
        if (lists) {
            bench_print(bench, "\t%s ... %s\n", each->name, each->description);
        } else if (str_equal(settings->function, "all") ||
                   str_equal(settings->function, each->name)) {
            measure_one(bench, settings, each);
            is_known = true;
        }
    }
    return is_known || fail(error, ERROR_NOT_FOUND,
                            "there is no function '%s' (-f help lists them)", settings->function);
}

static bool run(Invocation *invocation, GError **error)
{
    const Command *command = invocation->command;
    MemOptions settings = {.functions = command == &bench_mem_memcpy   ? copy_functions
                                        : command == &bench_mem_memset ? fill_functions
                                                                       : map_functions,
                           .function = "all",
                           .size_text = "1MB",
                           .size = 1 << 20,
                           .loops = 1,
                           .threads = 1};
    return bench_run(invocation, &settings, measure, error);
}

const Command bench_mem_memcpy = {
    .name = "bench mem memcpy",
    .summary = "Measure how fast memory is copied",
    .options = buffer_options,
    .run = run,
};

const Command bench_mem_memset = {
    .name = "bench mem memset",
    .summary = "Measure how fast memory is filled",
    .options = buffer_options,
    .run = run,
};

const Command bench_mem_mmap = {
    .name = "bench mem mmap",
    .summary = "Measure how fast new memory is mapped and touched",
    .options = mmap_options,
    .run = run,
};
