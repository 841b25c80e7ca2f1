#include "commands/test/capabilities.h"

#include "kernel/clock.h"
#include "perfdata/sample.h"
#include "record/polled_source.h"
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
    RING_SIZE = 4 << 20,
    AMPLE_RING = 512 << 10,
    LEAST_RING_SIZE = 32 << 10,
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

/* Only samples of the calling thread are counted. */
typedef struct {
    u64 count;
    u64 samples[TRAIT_KIND_COUNT];
    size_t ring_size;
} Result;

static void count_samples(PolledSource *source, Result *result)
{
    Sample sample;
    for (const PolledRecord *next; (next = polled_source_next(source));) {
        const Record *record = &next->record;
        if (record->type != PERF_RECORD_SAMPLE || !sample_decode(record, next->event, &sample) ||
            sample.tid != gettid())
            continue;
        result->samples[TRAIT_ANY]++;
        result->samples[TRAIT_IN_KERNEL] += record_cpu_mode(record) == PERF_RECORD_MISC_KERNEL;
        result->samples[TRAIT_WITH_STACK_COPY] += sample.stack.size > 0;
        result->samples[TRAIT_EXACT] += (record->misc & PERF_RECORD_MISC_EXACT_IP) != 0;
        result->samples[TRAIT_WITH_BRANCHES] += sample_branch_count(&sample) > 0;
    }
}

/* Measures the capability's work, with the event code that `record` and `stat` use. */
static bool measure(const Capability *capability, bool samples, Result *result, GError **error)
{
    SamplingOptions sampling = capability->sampling;
    sampling.frequency = capability->least_count ? 0 : FREQUENCY;
    sampling.clock = CLOCK_MONOTONIC;
    g_auto(EventList) events;
    event_list_init(&events);
    if (!event_list_parse(&events, capability->event, error) ||
        (samples && !sampling_configure(events.specs, &sampling, error)))
        return false;
    FOR_EACH_POINTER(EventSpec, spec, events.specs)
        spec->cgroup = capability->cgroup;
    g_autofree char *self = g_strdup_printf("%d", gettid());
    const TargetOptions target = {.tids = capability->of_whole_cpus ? NULL : self,
                                  .all_cpus = capability->of_whole_cpus,
                                  .inherit = CHOICE_NO};
    RingSizes sizes = {.samples = RING_SIZE, .least_samples = LEAST_RING_SIZE};
    g_auto(PolledSource) source = {0};
    if (!polled_source_open(&source, &(OpenRequest){.specs = events.specs}, &target, error) ||
        (samples && !polled_source_map(&source, events.specs, &sizes, error)))
        return false;
    counters_switch(&source.counters, NULL, true);
    capability->work();
    counters_stop(&source.counters);
    *result = (Result){.ring_size = sizes.samples};
    FOR_EACH(EventDescriptor, descriptor, source.counters.descriptors)
        result->count += descriptor_read(descriptor).value;
    if (samples)
        count_samples(&source, result);
    return true;
}

static char *try_counting(const Capability *capability, GError **error)
{
    Result result;
    /* Recording a tracepoint's fields takes more permission than counting its hits. */
    const bool samples = capability->sampling.fields & PERF_SAMPLE_RAW;
    if (!measure(capability, samples, &result, error))
        return NULL;
    if (result.count < capability->least_count)
        return fail_null(error, ERROR_UNSUPPORTED,
                         "counted %" PRIu64 " %s where there were at least %" PRIu64
                         " (a hypervisor or sandbox may only pretend to count)",
                         result.count, capability->unit, capability->least_count);
    return g_strdup_printf("counted %" PRIu64 " %s", result.count, capability->unit);
}

static char *try_sampling(const Capability *capability, GError **error)
{
    Result result;
    if (!measure(capability, true, &result, error))
        return NULL;
    const u64 count = result.samples[capability->wanted];
    return count ? g_strdup_printf("took %" PRIu64 " %s in %d ms", count, capability->unit, BUSY_MS)
                 : fail_null(error, ERROR_UNSUPPORTED,
                             "%s opens, but gave no %s in %d ms: this processor or hypervisor does "
                             "not supply them",
                             capability->event, capability->unit, BUSY_MS);
}

static char *try_buffers(const Capability *capability, GError **error)
{
    Result result;
    if (!measure(capability, true, &result, error))
        return NULL;
    return result.ring_size >= AMPLE_RING
               ? g_strdup_printf("locked %zu KiB", result.ring_size >> 10)
               : fail_null(error, ERROR_EXHAUSTED,
                           "only %zu KiB could be locked, so samples may be lost (raise ulimit -l)",
                           result.ring_size >> 10);
}

static char *try_breakpoints(const Capability *capability, GError **error)
{
    g_autofree char *event = g_strdup_printf("mem:%p:x", (void *)watched_function);
    Capability at_function = *capability;
    at_function.event = event;
    return try_counting(&at_function, error);
}

static char *try_kernel_names(G_GNUC_UNUSED const Capability *capability, GError **error)
{
    const i64 restriction = host_kernel_setting("kptr_restrict", 0);
    if (kallsyms_host_text_start())
        return g_strdup("found the kernel in " HOST_KALLSYMS);
    if (access(HOST_KALLSYMS, R_OK) != 0)
        return fail_null(error, ERROR_NOT_FOUND,
                         "there is no " HOST_KALLSYMS " to read (give report --vmlinux)");
    if (restriction)
        return fail_null(error, ERROR_PERMISSION,
                         "kernel.kptr_restrict is %" PRId64
                         ", which hides its addresses (sudo sysctl kernel.kptr_restrict=0)",
                         restriction);
    return fail_null(error, ERROR_PERMISSION,
                     "its addresses are hidden from this user (sudo sysctl "
                     "kernel.perf_event_paranoid=1, or run perch with sudo)");
}

static char *try_tables(G_GNUC_UNUSED const Capability *capability, GError **error)
{
    g_auto(EventSources) sources;
    event_sources_init(&sources);
    const VendorTable *table = event_sources_table(&sources, error);
    if (table && !table->events->len)
        return fail_null(error, ERROR_NOT_FOUND, NO_TABLES_ADVICE);
    return table ? g_strdup_printf("read %u events and %u metrics", table->events->len,
                                   table->metrics->len)
                 : NULL;
}

const Capability capabilities[] = {
    {"counting", "count software events", try_counting, "page-faults", "page faults", touch_pages,
     PAGES, .is_essential = true},
    {"sampling", "sample on the clock", try_sampling, "cpu-clock", "samples", keep_busy,
     .is_essential = true},
    {"stack-copies", "--call-graph dwarf", try_sampling, "cpu-clock", "copies of the stack",
     keep_busy, .wanted = TRAIT_WITH_STACK_COPY, .sampling.stacks.method = STACKS_DWARF},
    {"overwrite", "the flight recorder", try_sampling, "cpu-clock", "samples", keep_busy,
     .sampling.overwrites = true},
    {"buffers", "buffers of the usual size", try_buffers, "cpu-clock", .work = loop},
    {"kernel", "sample the kernel", try_sampling, "cpu-clock:k", "samples in the kernel",
     keep_kernel_busy, .wanted = TRAIT_IN_KERNEL, .sampling.stacks.method = STACKS_FRAME_POINTER},
    {"kernel-names", "name the kernel's functions", try_kernel_names},
    {"tracepoints", "record tracepoints", try_counting, "sched:sched_switch", "switches", nap,
     CALLS / 2, .sampling.fields = PERF_SAMPLE_RAW},
    {"breakpoints", "mem: events", try_breakpoints, NULL, "calls", call_watched_function, CALLS},
    {"whole-system", "-a and -C", try_counting, "page-faults", "page faults", touch_pages, PAGES,
     .of_whole_cpus = true},
    {"cgroups", "-G", try_counting, "page-faults", "page faults", touch_pages, PAGES, .cgroup = "/",
     .of_whole_cpus = true},
    {"hardware-counting", "count cycles and instructions", try_counting, "instructions",
     "instructions", loop, LOOPS},
    {"hardware-sampling", "sample on them", try_sampling, "cycles", "samples", keep_busy},
    {"precision", ":pp, samples without skid", try_sampling, "cycles:pp", "precise samples",
     keep_busy, .wanted = TRAIT_EXACT},
    {"branches", "-b, -j and --call-graph lbr", try_sampling, "cycles:u", "branch stacks",
     keep_busy, .wanted = TRAIT_WITH_BRANCHES, .sampling.branches = PERF_SAMPLE_BRANCH_ANY},
    {"tables", "vendors' events and metrics", try_tables},
    {0},
};
