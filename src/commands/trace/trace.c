#include "cli/shared_options/measuring.h"
#include "commands/trace/trace_live.h"

static bool read_recording(Invocation *invocation, TraceSettings *settings, GError **error)
{
    TraceOptions *trace = &settings->trace;
    const TargetOptions *target = &settings->record.measurement.target;
    g_autoptr(GArray) pids =
        target->pids ? process_ids_parse(target->pids, "process", error) : NULL;
    g_autoptr(GArray) tids =
        target->tids && !*error ? process_ids_parse(target->tids, "thread", error) : NULL;
    g_autoptr(GArray) hidden = settings->hidden_pids && !*error
                                   ? process_ids_parse(settings->hidden_pids, "process", error)
                                   : NULL;
    g_autoptr(GPtrArray) patterns = POINTERS_FREED_BY(g_free);
    for (guint i = 0; settings->selection.steps && i < settings->selection.steps->len; i++) {
        g_autofree GStrv names =
            g_strsplit(g_array_index(settings->selection.steps, SelectionStep, i).text, ",", -1);
        for (char **name = names; *name; name++)
            g_ptr_array_add(patterns, *name);
    }
    trace->pids = pids;
    trace->tids = tids;
    trace->events = patterns->len || syscall_filter_is_set(&trace->calls) ? patterns : NULL;
    g_autoptr(Session) session = *error ? NULL : input_open(invocation, &settings->input, error);
    if (!session || (settings->output && !trace_redirect(invocation, settings, error)))
        return false;
    if (!(header_sample_type(session->header) & (PERF_SAMPLE_RAW | PERF_SAMPLE_ADDR)))
        return fail(error, ERROR_UNSUPPORTED,
                    "%s has neither system calls nor other tracepoints (make one with 'perch trace "
                    "record')",
                    reader_path(session->reader));
    g_auto(Tracees) tracees;
    tracees_init(&tracees);
    /* Unless all of a process's threads were recorded, it may have closed a file unseen. */
    const bool has_all_threads =
        ((const Event *)session->header->events->pdata[0])->attr.flags & ATTR_INHERIT;
    const TrackerOptions tracker = {
        .tracees = &tracees, .names_descriptors = has_all_threads, .hidden_pids = hidden};
    return trace_run(session, &tracker, trace, &invocation->terminal, error) &&
           input_finish(invocation, session);
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) latency = g_ptr_array_new();
    TraceSettings settings = {
        .input = INPUT_DEFAULTS, .latency = latency, .trace = {.lines = LINE_LAYOUT_DEFAULTS}};
    bool is_done = trace_options_parse(invocation, &settings, error);
    if (is_done && g_strcmp0(*invocation->words, "record") == 0 &&
        !str_equal(invocation->words[-1], "--"))
        is_done = trace_record(invocation, &settings, error);
    else if (is_done)
        is_done = (trace_options_resolve(invocation, &settings, error) ||
                   invocation_mark_usage_error(invocation)) &&
                  (settings.input.session.path ? read_recording : trace_live)(invocation, &settings,
                                                                              error);
    /* Publish the file even if nothing was written, so that it replaces an earlier trace. */
    Terminal *terminal = &invocation->terminal;
    if (is_done && terminal->file.path && !terminal->write_error)
        is_done = output_file_publish(&terminal->file, error);
    syscall_filter_clear(&settings.trace.calls);
    measuring_clear(&settings.selection);
    return is_done;
}

static const Example examples[] = {
    {"trace ./program", "every system call"},
    {"trace -p 1234 -e 'open*' --failure", "the files that it fails to open"},
    {"trace --contents record ./program", "record the calls, with their structures and buffers"},
    {"trace -s ./program", "only a summary"},
    {"trace --latency parse,fsync ./program", "how long these take, and who made the slow calls"},
    {0},
};

const Command command_trace = {
    .name = "trace",
    .operands = "[record [OPTION...]] " WORKLOAD_OPERANDS,
    .summary = "Show system calls and other events as they happen",
    .options = trace_options,
    .config_keys = trace_config_keys,
    .runs_a_command = true,
    .run = run,
    .examples = examples,
    .verb = "record",
};
