#include "commands/ftrace/ftrace_run.h"

#include "base/text.h"
#include "system/host.h"

#include <unistd.h>

/* Polling a pipe would add the wake-ups' interrupts to the trace. */
#define DRAIN_INTERVAL (10 * NS_PER_MS)

/* A file of tracefs's `options` folder. Each is set, as an earlier user may have changed it. */
typedef struct {
    const char *tracer, *file;
    u64 flag;
    SettingScope scope;
    bool is_inverted; /* the flag turns it off; only those affect times */
} TracerOption;

static const TracerOption tracer_options[] = {
    {GRAPH_TRACER, "sleep-time", FTRACE_NO_SLEEP_TIME, SETTING_SHARED, true},
    {GRAPH_TRACER, "funcgraph-irqs", FTRACE_NO_INTERRUPTS, SETTING_SHARED, true},
    {GRAPH_TRACER, "funcgraph-args", FTRACE_ARGUMENTS, SETTING_SHARED},
    {GRAPH_TRACER, "funcgraph-retval", FTRACE_RETURN_VALUES, SETTING_SHARED},
    {GRAPH_TRACER, "funcgraph-retval-hex", FTRACE_IN_HEX, SETTING_SHARED},
    {GRAPH_TRACER, "funcgraph-retaddr", FTRACE_RETURN_ADDRESSES, SETTING_SHARED},
    {GRAPH_TRACER, "funcgraph-tail", FTRACE_TAILS, SETTING_SHARED},
    {GRAPH_TRACER, "funcgraph-proc", FTRACE_VERBOSE, SETTING_SHARED},
    {GRAPH_TRACER, "funcgraph-abstime", FTRACE_VERBOSE, SETTING_SHARED},
    {GRAPH_TRACER, "latency-format", FTRACE_VERBOSE, SETTING_OWN},
    {FUNCTION_TRACER, "func_stack_trace", FTRACE_STACKS, SETTING_SHARED},
    {FUNCTION_TRACER, "irq-info", FTRACE_INTERRUPT_STATE, SETTING_OWN},
};

static bool set_number(Tracer *tracer, SettingScope scope, const char *file, u64 number,
                       GError **error)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64, number);
    return tracer_set(tracer, scope, file, text, error);
}

static bool set_globs(Tracer *tracer, SettingScope scope, const char *file, const GPtrArray *globs,
                      GError **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    FOR_EACH_POINTER(char, glob, globs)
        g_string_append_printf(lines, "%s%s", lines->len ? "\n" : "", glob);
    return tracer_set(tracer, scope, file, lines->str, error);
}

static bool set_options(Tracer *tracer, const FtraceOptions *options, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tracer_options); i++) {
        const TracerOption *option = &tracer_options[i];
        if (!str_equal(option->tracer, tracer->name) ||
            !(options->reads_text || option->is_inverted))
            continue;
        g_autofree char *file = g_build_filename("options", option->file, NULL);
        const bool is_asked = options->flags & option->flag;
        if (!set_number(tracer, option->scope, file, is_asked != option->is_inverted, error))
            return false;
    }
    return true;
}

static bool set_functions(Tracer *tracer, const FtraceOptions *options, GError **error)
{
    return set_globs(tracer, SETTING_OWN, "set_ftrace_filter", options->functions, error) &&
           set_globs(tracer, SETTING_OWN, "set_ftrace_notrace", options->excluded, error);
}

static bool set_graph(Tracer *tracer, const FtraceOptions *options, GError **error)
{
    const SettingScope scope = SETTING_TOP_LEVEL;
    return set_number(tracer, scope, "max_graph_depth", options->depth, error) &&
           set_number(tracer, scope, "tracing_thresh", options->threshold_us, error) &&
           set_globs(tracer, scope, "set_graph_function", options->graph_roots, error) &&
           set_globs(tracer, scope, "set_graph_notrace", options->graph_excluded, error);
}

/* In words of 32 bits, the highest first. */
static bool set_cpus(Tracer *tracer, const GArray *cpus, GError **error)
{
    g_autoptr(GArray) words = ARRAY_OF(u32);
    FOR_EACH(int, cpu, cpus)
        *ARRAY_SLOT(u32, words, (guint)*cpu / 32) |= 1U << *cpu % 32;
    g_autoptr(GString) mask = g_string_new(NULL);
    for (guint i = words->len; i-- > 0;)
        g_string_append_printf(mask, mask->len ? ",%08x" : "%x", g_array_index(words, u32, i));
    return tracer_set(tracer, SETTING_OWN, "tracing_cpumask", mask->str, error);
}

/* On whole CPUs perch leaves itself out, as reading the trace would add to it without end. */
static bool set_threads(FtraceRun *run, GError **error)
{
    Tracer *tracer = &run->tracer;
    const Target *target = &run->measurement.target;
    if (target->kind != TARGET_CPUS && !host_pids_are_global())
        return fail(error, ERROR_UNSUPPORTED,
                    "ftrace does not know this PID namespace's ids (run perch outside the "
                    "container, or give -a)");
    g_autoptr(GString) tids = g_string_new(NULL);
    FOR_EACH(ThreadStatus, thread, target->threads)
        g_string_append_printf(tids, "%s%d", tids->len ? " " : "", thread->tid);

    const bool has_functions = !str_equal(tracer->name, NO_TRACER);
    const char *excluded = has_functions ? "set_ftrace_notrace_pid" : "set_event_notrace_pid";
    const bool excludes_self =
        target->kind == TARGET_CPUS && host_pids_are_global() && tracer_has(tracer, excluded);
    g_autofree char *self = excludes_self ? g_strdup_printf("%d", getpid()) : g_strdup("");
    return tracer_set(tracer, SETTING_OWN, has_functions ? "set_ftrace_pid" : "set_event_pid",
                      tids->str, error) &&
           tracer_set(tracer, SETTING_OWN, excluded, self, error) &&
           set_number(tracer, SETTING_OWN,
                      has_functions ? "options/function-fork" : "options/event-fork",
                      run->options->inherits, error);
}

/* The kernel's default, which is the least here, is too little for even one exec. */
static u64 usual_buffer_size(guint cpus)
{
    enum { LEAST = 1408 << 10, MOST = 8 << 20, IN_ALL = 128 << 20 };
    return CLAMP(IN_ALL / cpus, LEAST, MOST);
}

/* The tracer comes last, as it reads some settings only when it starts. */
static bool set_up(FtraceRun *run, GError **error)
{
    Tracer *tracer = &run->tracer;
    const FtraceOptions *options = run->options;
    const Target *target = &run->measurement.target;
    run->buffer_size = options->buffer_size ?: usual_buffer_size(target->online->len);
    return (!str_equal(tracer->name, GRAPH_TRACER) || set_graph(tracer, options, error)) &&
           (str_equal(tracer->name, NO_TRACER) || set_functions(tracer, options, error)) &&
           set_options(tracer, options, error) && set_threads(run, error) &&
           set_cpus(tracer, target->cpus, error) &&
           set_number(tracer, SETTING_OWN, "buffer_size_kb", run->buffer_size >> 10, error) &&
           tracer_set(tracer, SETTING_OWN, "current_tracer", tracer->name, error);
}

bool ftrace_run_open(FtraceRun *run, Invocation *invocation, FtraceOptions *options, GError **error)
{
    *run = (FtraceRun){.invocation = invocation, .options = options};
    options->measurement.command = invocation->words;
    options->measurement.redirects_stdout = options->format != TABLE_TEXT;
    g_autoptr(GPtrArray) no_events = g_ptr_array_new();
    return measurement_open(&run->measurement, &options->measurement, error) &&
           measurement_attach(&run->measurement, (OpenRequest){.specs = no_events}, error) &&
           tracer_open(&run->tracer, options->tracer, invocation_explainer(invocation), error) &&
           set_up(run, error);
}

static DrainResult follow(FtraceRun *run, Drain *drain, void *context)
{
    Measurement *measurement = &run->measurement;
    const u64 start = MIN(run->options->delay_ms, NO_DEADLINE / NS_PER_MS) * NS_PER_MS;
    while (start > measurement_clock(measurement))
        if (!measurement_wait(measurement, start, NULL))
            return DRAIN_CAUGHT_UP;
    if (start)
        tracer_switch(&run->tracer, true);
    DrainResult result = DRAIN_CAUGHT_UP;
    while (result != DRAIN_UNWANTED &&
           measurement_wait(
               measurement,
               result == DRAIN_HAS_MORE ? 0 : measurement_clock(measurement) + DRAIN_INTERVAL,
               NULL))
        result = drain(context);
    return result;
}

bool ftrace_run_to_end(FtraceRun *run, Drain *drain, void *context, GError **error)
{
    if (!tracer_switch(&run->tracer, !run->options->delay_ms))
        return fail(error, ERROR_SYSTEM, "cannot turn tracing on");
    if (!measurement_start(&run->measurement, error))
        return false;
    DrainResult result = follow(run, drain, context);
    tracer_switch(&run->tracer, false);
    measurement_end(&run->measurement, MEASUREMENT_STOPPED);
    if (result == DRAIN_UNWANTED)
        return true;
    while (drain(context) == DRAIN_HAS_MORE)
        continue;
    run->lost = tracer_lost_events(&run->tracer, run->measurement.target.cpus);
    if (run->lost)
        terminal_say("warning: lost %" PRIu64 " event%s, so calls are missing (give a larger -m, "
                     "or trace fewer functions)",
                     run->lost, plural(run->lost));
    return true;
}

void ftrace_run_close(FtraceRun *run)
{
    Measurement *measurement = &run->measurement;
    tracer_close(&run->tracer);
    if (measurement->has_started || measurement->failed_to_execute) {
        measurement_detach(measurement);
        run->invocation->status = measurement_status(measurement);
    }
    measurement_close(measurement);
    signals_survive_repeat();
}
