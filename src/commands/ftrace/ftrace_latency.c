/* `ftrace latency`: a histogram of one function's durations, or of the time between two events. */
#include "commands/ftrace/event_pairs.h"
#include "commands/ftrace/raw_events.h"

typedef struct {
    FtraceOptions ftrace;
    BucketOptions buckets;
    GStrv events;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {'T', "trace-funcs", "FUNCTION", "time this function's calls", AT(ftrace.functions),
     option_function_glob},
    {'e', "events", "FIRST,SECOND", "time from one tracepoint to the other, in each thread",
     AT(events), option_words, .complete = complete_events},
    {'n', "use-nsec", NULL, "count in nanoseconds, and not microseconds",
     AT(buckets.in_nanoseconds), option_flag},
    {0, "bucket-range", "N", "make every bucket this wide, in that unit", AT(buckets.width),
     option_count},
    {0, "min-latency", "N", "where those buckets start", AT(buckets.least), option_number},
    {0, "max-latency", "N", "where they end", AT(buckets.most), option_count},
    {0, "hide-empty", NULL, "leave out the empty buckets", AT(buckets.hides_empty), option_flag},
    {'b', "use-bpf", NULL, "no effect: perch needs no BPF, even for -e", 0, option_without_effect},
    {.include = ftrace_run_options, .offset = AT(ftrace)},
    {.include = format_options, .offset = AT(ftrace.format)},
    OPTIONS_END,
};

static void settings_clear(Settings *settings)
{
    ftrace_options_clear(&settings->ftrace);
    g_strfreev(settings->events);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)

static void count_call(void *histogram, G_GNUC_UNUSED u64 function, u64 ns)
{
    ftrace_histogram_add(histogram, ns);
}

static bool run(Invocation *invocation, GError **error)
{
    g_auto(Settings) settings = {.ftrace = ftrace_options_new(GRAPH_TRACER)};
    if (!invocation_parse(invocation, &settings, error) ||
        !format_options_check(invocation, "", "", error))
        return false;
    if (settings.ftrace.functions->len + !!settings.events != 1 ||
        (settings.events && g_strv_length(settings.events) != 2))
        return fail_usage(invocation, error, "give one function with -T, or two events with -e");
    g_auto(FtraceHistogram) histogram = {0};
    if (!ftrace_histogram_init(&histogram, &settings.buckets, error))
        return invocation_mark_usage_error(invocation);
    if (settings.events
            ? !event_pairs_time(invocation, &settings.ftrace, settings.events, &histogram, error)
            : !raw_events_time_calls(invocation, &settings.ftrace, count_call, &histogram,
                                     &histogram.lost, error))
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    ftrace_histogram_write(&histogram,
                           &(TableOutput){.format = settings.ftrace.format, .out = out});
    return terminal_write(&invocation->terminal, out);
}

const Command ftrace_latency = {
    .name = "ftrace latency",
    .operands = WORKLOAD_OPERANDS,
    .summary = "Show a histogram of how long a kernel function takes",
    .options = options,
    .runs_a_command = true,
    .run = run,
};
