#include "commands/bench/mem_trial.h"

#include "base/file/file.h"
#include "commands/bench/workers.h"
#include "kernel/perf_event_open.h"

#include <errno.h>
#include <sys/mman.h>

typedef struct {
    const MemOptions *settings;
    const MemFunction *function;
    u64 *costs; /* each thread's */
} Trial;

/* Returns the counter of this thread's cycles, or -1 for the clock. */
static int meter_open(const MemOptions *settings)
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

static size_t page_size(const MemOptions *settings)
{
    return MAX((size_t)settings->page, (size_t)getpagesize());
}

static size_t mapped_size(const MemOptions *settings)
{
    return ((size_t)settings->size + page_size(settings) - 1) & -page_size(settings);
}

static u8 *map(const MemOptions *settings, bool populates)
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
    const MemOptions *settings = trial->settings;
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
    const MemOptions *settings = trial->settings;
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

Stats mem_trial_run(const MemOptions *settings, const MemFunction *function)
{
    const size_t threads = (size_t)settings->threads;
    g_autofree u64 *costs = g_new(u64, threads);
    Trial trial = {.settings = settings, .function = function, .costs = costs};
    workers_run(&(Workers){.count = threads, .work = work, .context = &trial});
    Stats stats = {0};
    for (size_t i = 0; i < threads; i++)
        stats_add(&stats, costs[i]);
    return stats;
}
