#include "cli/shared_options/sampling_options.h"

#include "base/quantity.h"
#include "kernel/clock.h"
#include "record/attrs/sampling.h"
#include "record/rings/cpu_groups.h"

#include <unistd.h>

enum { LARGEST_RING = 1 << 30 };

bool ring_size_parse(void *target, const char *text, GError **error)
{
    u64 size, page = (u64)getpagesize();
    if (!size_parse(text, page, &size, NULL) || size > LARGEST_RING)
        return fail(error, ERROR_INVALID,
                    "'%s' is not a number of pages, or a size such as 8M, of at most 1G", text);
    *(u64 *)target = MAX(BIT(g_bit_storage(size - 1)), page);
    return true;
}

const Option ring_options[] = {
    {'m', "mmap-pages", "SIZE", "the buffer for each CPU, in pages or as a size such as 8M", 0,
     ring_size_parse},
    OPTIONS_END,
};

static bool parse_grouping(void *target, const char *text, GError **error)
{
    return grouping_parse(text, target, error);
}

const Option grouping_options[] = {
    {0, "threads", "[=SPEC]",
     "a reader and an unwinder for each cpu, core, package or numa node, or for each CPUS/AFFINITY "
     "in a list with colons",
     0, parse_grouping},
    OPTIONS_END,
};

static bool parse_frequency(void *target, const char *text, GError **error)
{
    *(u64 *)target = sampling_frequency_limit();
    return g_ascii_strcasecmp(text, "max") == 0 || option_count(target, text, error);
}

static bool parse_stacks(void *target, const char *text, GError **error)
{
    StackOptions *stacks = target;
    if (text)
        return stack_options_parse(stacks, text, error);
    stacks->method = stacks->method ?: STACKS_ANY;
    return true;
}

static bool parse_clock(void *target, const char *text, GError **error)
{
    return clock_parse(text, target, error);
}

static bool parse_branches(void *target, const char *text, GError **error)
{
    return branch_filter_parse(text ?: "any", target, error);
}

static bool parse_registers(void *target, const char *text, GError **error)
{
    return register_list_parse(text, target, error);
}

static bool ask_for_data(void *target, G_GNUC_UNUSED const char *text, G_GNUC_UNUSED GError **error)
{
    SamplingOptions *options = target;
    options->fields |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
    options->data_mappings = true;
    return true;
}

static bool parse_wait_threshold(void *ns, const char *text, GError **error)
{
    u64 ms;
    if (number_parse(text, &ms) && ms <= G_MAXUINT32) {
        *(u64 *)ns = ms * NS_PER_MS;
        return true;
    }
    return (*text && !g_ascii_isdigit(text[strlen(text) - 1]) && duration_parse(text, ns, NULL)) ||
           fail(error, ERROR_INVALID,
                "'%s' is not a whole number of milliseconds, or a time such as 100us", text);
}

#define AT(member) offsetof(SamplingOptions, member)
#define FIELD(letter, name, help, bits)                                   \
    {                                                                     \
        letter, name, NULL, help, AT(fields), option_flag, .mask = (bits) \
    }

const Option frequency_options[] = {
    {'F', "freq", "N", "take N samples a second, or 'max' (default: 4000)", AT(frequency),
     parse_frequency},
    OPTIONS_END,
};

const Option call_graph_options[] = {
    {0, "call-graph", "METHOD",
     "record stacks by live[,BYTES], fp[,DEPTH][,defer], dwarf[,BYTES] or lbr", AT(stacks),
     parse_stacks, .complete = complete_stack_methods},
    OPTIONS_END,
};

const Option basic_sampling_options[] = {
    {.include = frequency_options},
    {'c', "count", "N", "take a sample every N events", AT(period), option_count},
    {'b', "branch-any", NULL, "record the last branches taken", AT(branches), parse_branches},
    {'j', "branch-filter", "LIST", "record only such branches, as in any_call,u", AT(branches),
     parse_branches},
    OPTIONS_END,
};

const Option side_band_options[] = {
    {0, "namespaces", NULL, "record the threads' namespaces", AT(namespaces), option_flag},
    {0, "all-cgroups", NULL, "record each sample's cgroup", AT(cgroups), option_flag},
    OPTIONS_END,
};

const Option sampling_options[] = {
    {.include = basic_sampling_options},
    {'g', NULL, NULL, "record stacks, unwound live: they need no frame pointers", AT(stacks),
     parse_stacks},
    {.include = call_graph_options},
    {0, "user-callchains", NULL, "only the user's part of stacks", AT(only_user_stacks),
     option_flag},
    {0, "kernel-callchains", NULL, "only the kernel's part", AT(only_kernel_stacks), option_flag},
    {0, "user-regs", "[=LIST]", "record the user's registers ('?' lists them)", AT(user_registers),
     parse_registers},
    {'I', "intr-regs", "[=LIST]", "record the registers at the interrupt", AT(interrupt_registers),
     parse_registers},
    {'d', "data", NULL, "record data addresses, their sources, and data mappings", 0, ask_for_data},
    {0, "data-mmap", NULL, "record data mappings", AT(maps_data), option_choice},
    FIELD(0, "sample-mem-info", "record where data came from", PERF_SAMPLE_DATA_SRC),
    FIELD(0, "phys-data", "record physical data addresses", PERF_SAMPLE_PHYS_ADDR),
    FIELD(0, "data-page-size", "record the size of the data's page", PERF_SAMPLE_DATA_PAGE_SIZE),
    FIELD(0, "code-page-size", "record the size of the code's page", PERF_SAMPLE_CODE_PAGE_SIZE),
    FIELD('W', "weight", "record each sample's weight, such as a latency", PERF_SAMPLE_WEIGHT),
    FIELD(0, "transaction", "record why transactions were aborted", PERF_SAMPLE_TRANSACTION),
    FIELD('R', "raw-samples", "record raw data, as tracepoints always do",
          PERF_SAMPLE_RAW | PERF_SAMPLE_CPU),
    {'P', "period", NULL, "record each sample's period, even if it is fixed", AT(has_period),
     option_choice},
    FIELD(0, "sample-cpu", "record which CPU each sample is from", PERF_SAMPLE_CPU),
    FIELD(0, "sample-identifier", "record each sample's event, even if there is but one",
          PERF_SAMPLE_IDENTIFIER),
    {'T', "timestamp", NULL, "record each sample's time (default; or --no-timestamp)", AT(time),
     option_choice},
    {'k', "clockid", "CLOCK", "stamp records with this clock (default: monotonic)", AT(clock),
     parse_clock},
    {0, "running-time", NULL, "with :S, record how long the events ran", AT(running_time),
     option_flag},
    {0, "off-cpu", NULL, "also record the time that threads wait, and where", AT(off_cpu),
     option_flag},
    {0, "off-cpu-kernel", NULL, "the same, with the kernel's frames in the stacks of waits",
     AT(waits_have_kernel_stacks), option_flag},
    {0, "off-cpu-thresh", "MS", "sum the shorter waits that are alike, for a smaller file",
     AT(wait_threshold), parse_wait_threshold},
    {0, "switch-events", NULL, "record context switches", AT(switches), option_flag},
    {0, "latency", NULL, "the same, for report --latency", AT(switches), option_flag},
    {'s', "stat", NULL, "record each thread's counts, for report --threads", AT(counts_threads),
     option_flag},
    {'n', "no-samples", NULL, "take no samples, as for --stat alone", AT(takes_no_samples),
     option_flag},
    {.include = side_band_options},
    OPTIONS_END,
};
