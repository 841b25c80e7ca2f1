/* The speed of copying, filling and mapping memory. */
#include "base/file/file.h"
#include "commands/bench/mem_functions.h"
#include "commands/bench/workers.h"
#include "kernel/perf_event_open.h"

#include <errno.h>
#include <sys/mman.h>

typedef struct {
    const MemFunction *functions;
    const char *function, *size_text;
    u64 size, chunk, page, loops, threads, seed;
    bool counts_cycles;
} Settings;

/* One function's measurement. */
typedef struct {
    const Settings *settings;
    const MemFunction *function;
    u64 *costs; /* each thread's, in nanoseconds or cycles */
} Trial;

static bool parse_size(void *target, const char *value, GError **error)
{
    Settings *settings = target;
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
     offsetof(Settings, function), option_text},
    {'l', "nr_loops", "N", "go over the memory so many times (default: 1)",
     offsetof(Settings, loops), option_count},
    {'p', "page", "SIZE", "use pages of this size: 4KB, or huge ones such as 2MB",
     offsetof(Settings, page), parse_page},
    {'c', "cycles", NULL, "count cycles, and not time", offsetof(Settings, counts_cycles),
     option_flag},
    OPTIONS_END,
};

static const Option buffer_options[] = {
    {.include = shared_options},
    {'k', "chunk", "SIZE", "give each call only so much of the memory", offsetof(Settings, chunk),
     parse_chunk},
    OPTIONS_END,
};

static const Option mmap_options[] = {
    {.include = shared_options},
    {'t', "threads", "N", "map in so many threads at once (default: 1)",
     offsetof(Settings, threads), option_bench_count},
    {'r', "randomize", "SEED", "touch each page at a random offset", offsetof(Settings, seed),
     option_number},
    OPTIONS_END,
};

/* Returns the counter of this thread's cycles, or -1 for the clock. */
static int meter_open(const Settings *settings)
{
    if (!settings->counts_cycles)
        return -1;
    Attr attr = {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES};
    int fd = event_open(&attr, OWN_THREAD, -1);
    if (fd < 0 && is_denial(errno) && settings->functions != map_functions) {
        attr.flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV; /* where the work is not */
        fd = event_open(&attr, OWN_THREAD, -1);
    }
    bench_require(fd >= 0, "count cycles (leave out -c, or see 'perch test')");
    return fd;
}

static u64 meter_read(int meter)
{
    u64 cycles;
    if (meter < 0)
        return bench_now();
    bench_require(read(meter, &cycles, sizeof cycles) == sizeof cycles, "read the cycles");
    return cycles;
}

static size_t page_size(const Settings *settings)
{
    return MAX((size_t)settings->page, (size_t)getpagesize());
}

static size_t mapped_size(const Settings *settings)
{
    return ((size_t)settings->size + page_size(settings) - 1) & -page_size(settings);
}

static u8 *map(const Settings *settings, bool populates)
{
    enum { HUGE_SHIFT = 26 }; /* MAP_HUGE_SHIFT, which only newer C libraries have */
    const bool is_huge = page_size(settings) > (size_t)getpagesize();
    const unsigned flags =
        MAP_PRIVATE | MAP_ANONYMOUS | (populates ? MAP_POPULATE : 0) |
        (is_huge ? MAP_HUGETLB | (unsigned)__builtin_ctzll(settings->page) << HUGE_SHIFT : 0);
    u8 *memory = mmap(NULL, mapped_size(settings), PROT_READ | PROT_WRITE, (int)flags, -1, 0);
    bench_require(memory != MAP_FAILED,
                  is_huge ? "map huge pages (reserve them under /sys/kernel/mm/hugepages)"
                          : "map the memory");
    return memory;
}

static void pass_over(const Trial *trial, u8 *to, const u8 *from, int byte)
{
    const size_t size = (size_t)trial->settings->size,
                 chunk = (size_t)trial->settings->chunk ?: size;
    for (size_t at = 0; at < size; at += chunk) {
        if (from)
            trial->function->copy(to + at, from + at, MIN(chunk, size - at));
        else
            trial->function->fill(to + at, byte, MIN(chunk, size - at));
    }
}

/* The first pass warms the caches, and is not measured. */
static u64 cost_of_passes(const Trial *trial, int meter)
{
    const Settings *settings = trial->settings;
    u8 *to = map(settings, true), *from = trial->function->copy ? map(settings, true) : NULL;
    pass_over(trial, to, from, -1);
    const u64 before = meter_read(meter);
    for (u64 i = 0; i < settings->loops; i++)
        pass_over(trial, to, from, (u8)i);
    const u64 cost = meter_read(meter) - before;
    munmap(to, mapped_size(settings));
    if (from)
        munmap(from, mapped_size(settings));
    return cost;
}

/* Unmapping is not measured. */
static u64 cost_of_mappings(const Trial *trial, int meter)
{
    const Settings *settings = trial->settings;
    const size_t step = page_size(settings);
    unsigned seed = (unsigned)settings->seed;
    u64 cost = 0;
    for (u64 i = 0; i < settings->loops; i++) {
        const u64 before = meter_read(meter);
        volatile u8 *memory = map(settings, trial->function->populates);
        for (size_t at = 0; at < settings->size; at += step)
            memory[at + (settings->seed ? (size_t)rand_r(&seed) % step : 0)] = 1;
        cost += meter_read(meter) - before;
        munmap((void *)memory, mapped_size(settings));
    }
    return cost;
}

static void work(Workers *workers, size_t index)
{
    const Trial *trial = workers->context;
    auto_fd meter = meter_open(trial->settings);
    trial->costs[index] = trial->settings->functions == map_functions
                              ? cost_of_mappings(trial, meter)
                              : cost_of_passes(trial, meter);
}

static void print_result(const Bench *bench, const Settings *settings, const Stats *costs)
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

static void measure_one(const Bench *bench, const Settings *settings, const MemFunction *function)
{
    bench_print(bench, "# function '%s' (%s)\n", function->name, function->description);
    if (!bench->is_simple)
        bench_print(bench, "# Copying %s bytes ...\n\n", settings->size_text);
    const size_t threads = (size_t)settings->threads;
    g_autofree u64 *costs = g_new(u64, threads);
    Trial trial = {.settings = settings, .function = function, .costs = costs};
    workers_run(&(Workers){.count = threads, .work = work, .context = &trial});
    Stats stats = {0};
    for (size_t i = 0; i < threads; i++)
        stats_add(&stats, costs[i]);
    print_result(bench, settings, &stats);
}

static bool measure(Bench *bench, const void *context, GError **error)
{
    const Settings *settings = context;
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
    Settings settings = {.functions = command == &bench_mem_memcpy   ? copy_functions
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
