#include "commands/test/capabilities.h"

#include "base/error.h"
#include "commands/test/self_measurement.h"
#include "kernel/clock.h"
#include "system/host.h"
#include "system/kallsyms.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGES = 100,
    CALLS = 100,
    LOOPS = 1000000,
    BUSY_MS = 40,
    FREQUENCY = 1000,
    AMPLE_RING = 512 << 10
};

static void touch_pages(void)
{
    const size_t page = (size_t)getpagesize();
    volatile u8 *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; memory != MAP_FAILED && i < PAGES; i++) {
        memory[i * page] = 1;
        madvise((void *)memory, PAGES * page, MADV_DONTNEED);
    }
    munmap((void *)memory, PAGES * page);
}

static void loop(void)
{
    for (volatile int i = 0; i < LOOPS;)
        i++;
}

static void repeat_for_a_while(void (*work)(void))
{
    for (u64 end = clock_now(CLOCK_THREAD_CPUTIME_ID) + BUSY_MS * NS_PER_MS;
         clock_now(CLOCK_THREAD_CPUTIME_ID) < end;)
        work();
}

static void keep_busy(void)
{
    repeat_for_a_while(loop);
}

static void keep_kernel_busy(void)
{
    repeat_for_a_while(touch_pages);
}

G_GNUC_NO_INLINE static void watched_function(void)
{
    __asm__ volatile("");
}

static void call_watched_function(void)
{
    for (int i = 0; i < CALLS; i++)
        watched_function();
}

static void nap(void)
{
    for (int i = 0; i < CALLS; i++)
        g_usleep(100);
}

static char *count_at_least(SelfMeasurement trial, u64 least, const char *things, GError **error)
{
    SelfMeasurementResult result;
    if (!self_measurement_run(&trial, &result, error))
        return NULL;
    if (result.count < least)
        return fail_null(error, ERROR_INVALID,
                         "counted %" PRIu64 " %s where there were at least %" PRIu64
                         " (a hypervisor or sandbox may only pretend to count)",
                         result.count, things, least);
    return g_strdup_printf("counted %" PRIu64 " %s", result.count, things);
}

static char *sample(const char *event, SamplingOptions sampling, Seen wanted, const char *things,
                    GError **error)
{
    SelfMeasurementResult result;
    sampling.frequency = FREQUENCY;
    sampling.clock = CLOCK_MONOTONIC;
    const SelfMeasurement trial = {event, &sampling,
                                   .work = wanted == SEEN_IN_KERNEL ? keep_kernel_busy : keep_busy};
    if (!self_measurement_run(&trial, &result, error))
        return NULL;
    const u64 count = result.samples[wanted];
    return count ? g_strdup_printf("took %" PRIu64 " %s in %d ms", count, things, BUSY_MS)
                 : fail_null(error, ERROR_INVALID,
                             "%s opens, but gave no %s in %d ms: this processor or hypervisor does "
                             "not supply them",
                             event, things, BUSY_MS);
}

static char *try_counting(GError **error)
{
    return count_at_least((SelfMeasurement){"page-faults", .work = touch_pages}, PAGES,
                          "page faults", error);
}

static char *try_sampling(GError **error)
{
    return sample("cpu-clock", (SamplingOptions){0}, SEEN_ANY, "samples", error);
}

static char *try_stack_copies(GError **error)
{
    return sample("cpu-clock", (SamplingOptions){.stacks.method = STACKS_DWARF},
                  SEEN_WITH_STACK_COPY, "copies of the stack", error);
}

static char *try_overwriting(GError **error)
{
    return sample("cpu-clock", (SamplingOptions){.overwrites = true}, SEEN_ANY, "samples", error);
}

static char *try_buffers(GError **error)
{
    SelfMeasurementResult result;
    if (!self_measurement_run(&(SelfMeasurement){"cpu-clock",
                                                 &(SamplingOptions){.clock = CLOCK_MONOTONIC},
                                                 .work = loop},
                              &result, error))
        return NULL;
    return result.ring_size >= AMPLE_RING
               ? g_strdup_printf("locked %zu KiB", result.ring_size >> 10)
               : fail_null(error, ERROR_INVALID,
                           "only %zu KiB could be locked, so samples may be lost (raise ulimit -l)",
                           result.ring_size >> 10);
}

static char *try_kernel(GError **error)
{
    return sample("cpu-clock:k", (SamplingOptions){.stacks.method = STACKS_FRAME_POINTER},
                  SEEN_IN_KERNEL, "samples in the kernel", error);
}

static char *try_kernel_names(GError **error)
{
    const i64 restriction = host_kernel_setting("kptr_restrict", 0);
    if (kallsyms_host_text_start())
        return g_strdup("found the kernel in " HOST_KALLSYMS);
    if (access(HOST_KALLSYMS, R_OK) != 0)
        return fail_null(error, ERROR_INVALID,
                         "there is no " HOST_KALLSYMS " to read (give report --vmlinux)");
    if (restriction)
        return fail_null(error, ERROR_INVALID,
                         "kernel.kptr_restrict is %" PRId64
                         ", which hides its addresses (sudo sysctl kernel.kptr_restrict=0)",
                         restriction);
    return fail_null(error, ERROR_INVALID,
                     "its addresses are hidden from this user (sudo sysctl "
                     "kernel.perf_event_paranoid=1, or run perch with sudo)");
}

static char *try_tracepoints(GError **error)
{
    const SamplingOptions sampling = {.clock = CLOCK_MONOTONIC};
    return count_at_least((SelfMeasurement){"sched:sched_switch", &sampling, .work = nap},
                          CALLS / 2, "switches", error);
}

static char *try_breakpoints(GError **error)
{
    g_autofree char *event = g_strdup_printf("mem:%p:x", (void *)watched_function);
    return count_at_least((SelfMeasurement){event, .work = call_watched_function}, CALLS, "calls",
                          error);
}

static char *try_whole_system(GError **error)
{
    return count_at_least(
        (SelfMeasurement){"page-faults", .of_whole_cpus = true, .work = touch_pages}, PAGES,
        "page faults", error);
}

static char *try_cgroups(GError **error)
{
    return count_at_least(
        (SelfMeasurement){"page-faults", .cgroup = "/", .of_whole_cpus = true, .work = touch_pages},
        PAGES, "page faults", error);
}

static char *try_hardware_counting(GError **error)
{
    return count_at_least((SelfMeasurement){"instructions", .work = loop}, LOOPS, "instructions",
                          error);
}

static char *try_hardware_sampling(GError **error)
{
    return sample("cycles", (SamplingOptions){0}, SEEN_ANY, "samples", error);
}

static char *try_precision(GError **error)
{
    return sample("cycles:pp", (SamplingOptions){0}, SEEN_EXACT, "precise samples", error);
}

static char *try_branches(GError **error)
{
    return sample("cycles:u", (SamplingOptions){.branches = PERF_SAMPLE_BRANCH_ANY},
                  SEEN_WITH_BRANCHES, "branch stacks", error);
}

static char *try_tables(GError **error)
{
    g_auto(EventSources) sources;
    event_sources_init(&sources);
    const VendorTable *table = event_sources_table(&sources, error);
    if (table && !table->events->len)
        return fail_null(error, ERROR_INVALID, NO_TABLES_ADVICE);
    return table ? g_strdup_printf("read %u events and %u metrics", table->events->len,
                                   table->metrics->len)
                 : NULL;
}

const Capability capabilities[] = {
    {"counting", "count software events", try_counting, true},
    {"sampling", "sample on the clock", try_sampling, true},
    {"stack-copies", "--call-graph dwarf", try_stack_copies},
    {"overwrite", "the flight recorder", try_overwriting},
    {"buffers", "buffers of the usual size", try_buffers},
    {"kernel", "sample the kernel", try_kernel},
    {"kernel-names", "name the kernel's functions", try_kernel_names},
    {"tracepoints", "record tracepoints", try_tracepoints},
    {"breakpoints", "mem: events", try_breakpoints},
    {"whole-system", "-a and -C", try_whole_system},
    {"cgroups", "-G", try_cgroups},
    {"hardware-counting", "count cycles and instructions", try_hardware_counting},
    {"hardware-sampling", "sample on them", try_hardware_sampling},
    {"precision", ":pp, samples without skid", try_precision},
    {"branches", "-b, -j and --call-graph lbr", try_branches},
    {"tables", "vendors' events and metrics", try_tables},
    {0},
};
