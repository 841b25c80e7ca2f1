#include "capture/sampling.h"

#include "base/error.h"
#include "kernel/counters.h"
#include "system/host.h"
#include "unwind/arch.h"

#include <sys/utsname.h>

enum { DEFAULT_FREQUENCY = 4000, DEFAULT_STACK_COPY = 8192, LARGEST_STACK_COPY = 65528 };

static u16 deepest_chain(void)
{
    i64 limit = host_kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH);
    return (u16)CLAMP(limit, 0, G_MAXUINT16);
}

bool stack_options_parse(StackOptions *options, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", 2);
    const char *method = words[0] ?: "", *argument = words[0] ? words[1] : NULL;
    guint64 number = 0;
    if (str_equal(method, "dwarf")) {
        if (argument &&
            !g_ascii_string_to_unsigned(argument, 10, 1, LARGEST_STACK_COPY, &number, NULL))
            return fail(error, "the size of the stack copy must be from 1 to %d bytes, not '%s'",
                        LARGEST_STACK_COPY, argument);
        *options = (StackOptions){STACKS_DWARF, .copy_size = number ? ((u32)number + 7) & ~7U
                                                                    : DEFAULT_STACK_COPY};
    } else if (str_equal(method, "fp")) {
        unsigned limit = deepest_chain();
        if (argument && !g_ascii_string_to_unsigned(argument, 10, 1, MAX(limit, 1), &number, NULL))
            return fail(error,
                        "the depth must be from 1 to %u (kernel.perf_event_max_stack), not '%s'",
                        limit, argument);
        *options = (StackOptions){STACKS_FRAME_POINTER, .max_depth = (u16)number};
    } else {
        return fail(error, "the method '%s' is not supported (perch has fp and dwarf)", method);
    }
    return true;
}

const char *sampling_default_event(void)
{
    Attr cycles = {
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .period = 1 << 20};
    return counter_exists(&cycles) ? "cycles:P" : "cpu-clock";
}

u64 sampling_frequency_limit(void)
{
    return (u64)host_kernel_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY);
}

static void set_rate(Attr *attr, const SamplingOptions *options)
{
    bool takes_every_hit = attr->type == PERF_TYPE_TRACEPOINT && !options->frequency;
    attr->period = options->period
                       ?: takes_every_hit ? 1
                                          : MIN(options->frequency ?: DEFAULT_FREQUENCY,
                                                sampling_frequency_limit());
    attr->flags |= options->period || takes_every_hit ? 0 : ATTR_FREQ;
    /* Asked for the period of each sample, the kernel samples every software event, whatever -c
     * says. */
    attr->sample_type |= options->period > 1 ? 0 : PERF_SAMPLE_PERIOD;
}

static bool set_stacks(Attr *attr, const StackOptions *options, GError **error)
{
    if (options->method == STACKS_NONE)
        return true;
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    /* Spelt out, so that a reader can tell which stacks reached it. */
    attr->sample_max_stack = options->max_depth ?: deepest_chain();
    if (options->method != STACKS_DWARF)
        return true;

    struct utsname host;
    uname(&host);
    const Arch *arch = arch_named(host.machine, false);
    if (!arch)
        return fail(error, "perch cannot unwind stacks on %s (use --call-graph fp)", host.machine);
    attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user = arch->unwind_mask;
    attr->sample_stack_user = options->copy_size;
    /* perf's unwinders find a binary's rules through its data mappings. */
    attr->flags |= ATTR_EXCLUDE_CALLCHAIN_USER | (attr->flags & ATTR_MMAP ? ATTR_MMAP_DATA : 0);
    return true;
}

bool sampling_configure(GPtrArray *events, const SamplingOptions *options, GError **error)
{
    if (options->frequency && options->period)
        return fail(error, "-F and -c cannot be used together");
    FOR_EACH_POINTER(Event, event, events) {
        Attr *attr = &event->attr;
        attr->flags |= ATTR_DISABLED | ATTR_ENABLE_ON_EXEC | ATTR_INHERIT | ATTR_SAMPLE_ID_ALL |
                       ATTR_USE_CLOCKID | ATTR_EXCLUDE_GUEST;
        if (event->index == 0)
            attr->flags |= ATTR_MMAP | ATTR_MMAP2 | ATTR_COMM | ATTR_COMM_EXEC | ATTR_TASK |
                           (options->omits_build_ids ? 0 : ATTR_BUILD_ID);
        attr->clockid = options->clock;
        attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
        attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
        attr->sample_type |= events->len > 1 ? PERF_SAMPLE_IDENTIFIER : 0;
        attr->sample_type |= options->samples_cpu ? PERF_SAMPLE_CPU : 0;
        attr->sample_type |=
            attr->type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW | PERF_SAMPLE_CPU : 0;
        set_rate(attr, options);
        if (!set_stacks(attr, &options->stacks, error))
            return false;
    }
    return true;
}
