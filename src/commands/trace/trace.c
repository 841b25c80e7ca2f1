#include "base/quantity.h"
#include "cli/shared_options/format_options.h"
#include "cli/shared_options/measuring.h"
#include "cli/shared_options/sampling_options.h"
#include "commands/trace/trace_live.h"

static bool parse_events(void *target, const char *text, GError **error)
{
    TraceSettings *settings = target;
    g_autofree char *events = syscall_filter_add(&settings->trace.calls, text, error);
    if (events && *events)
        selection_add(&settings->selection,
                      (SelectionStep){.kind = STEP_EVENTS, .text = g_intern_string(events)});
    return events;
}

static bool parse_faults(void *target, const char *text, GError **error)
{
    TraceSettings *settings = target;
    const bool is_all = g_strcmp0(text, "all") == 0, is_minor = g_strcmp0(text, "min") == 0;
    settings->minor_faults |= is_all || is_minor;
    settings->major_faults |= is_all || g_strcmp0(text, "maj") == 0;
    settings->bare_fault_options += !text;
    return !text || is_all || is_minor || str_equal(text, "maj") ||
           fail(error, ERROR_INVALID, "'%s' is not all, min or maj", text);
}

static bool parse_duration(void *ns, const char *text, GError **error)
{
    char *end;
    const double ms = g_ascii_strtod(text, &end);
    if (end == text || *end)
        return duration_parse(text, ns, NULL) ||
               fail(error, ERROR_INVALID,
                    "'%s' is not a number of milliseconds, or a time such as 50us", text);
    if (!(ms >= 0 && ms < 1e12))
        return fail(error, ERROR_INVALID, "%s milliseconds is out of range", text);
    *(u64 *)ns = (u64)(ms * NS_PER_MS);
    return true;
}

static bool parse_summary_mode(void *by_thread, const char *text, GError **error)
{
    *(bool *)by_thread = str_equal(text, "thread");
    return *(bool *)by_thread || str_equal(text, "total") ||
           fail(error, ERROR_INVALID, "'%s' is neither thread nor total", text);
}

static bool parse_stacks(void *target, const char *text, GError **error)
{
    return stack_options_parse(target, text, error);
}

#define AT(member) offsetof(TraceSettings, member)

static const Option options[] = {
    {'e', "event", "LIST", "only these calls, as in open*,read or !futex; and other events", 0,
     parse_events, .complete = complete_events},
    {0, "expr", "LIST", "the same as --event", 0, parse_events},
    {.offset = AT(selection), .include = event_filter_options},
    {0, "latency", "LIST", "time these functions or system calls, and show who made the slow calls",
     AT(latency), option_list},
    {0, "syscalls", NULL, "trace system calls (default, unless only other events are named)",
     AT(traces_calls), option_choice},
    {'F', "pf", "[=KIND]", "also page faults: maj (default), min or all", 0, parse_faults},
    {0, "duration", "MS", "only calls that took at least so long", AT(trace.least_duration),
     parse_duration},
    {0, "failure", NULL, "only calls that failed", AT(trace.only_failures), option_flag},
    {0, "max-events", "N", "stop after N events", AT(trace.most_lines), option_count},
    {0, "switch-on", "EVENT", "show nothing until this event comes", AT(trace.switch_on),
     option_text},
    {0, "switch-off", "EVENT", "show nothing after this event comes", AT(trace.switch_off),
     option_text},
    {0, "show-on-off-events", NULL, "show the --switch-on and --switch-off events too",
     AT(trace.shows_switches), option_flag},
    {'i', "input", "FILE", "show a recording, and trace nothing", AT(input.session.path),
     option_text},
    {.offset = AT(input), .include = force_options},
    {.offset = AT(record.measurement.target), .include = basic_target_options},
    {.offset = AT(record.measurement), .include = timing_options},
    {0, "filter-pids", "LIST", "leave out these processes", AT(hidden_pids), option_text},
    {'o', "output", "FILE", "write to FILE (default: standard error; with -i, standard output)",
     AT(output), option_text},
    {.include = clobber_options},
    {'s', "summary", NULL, "show only a summary of each thread's calls", AT(only_summary),
     option_flag},
    {'S', "with-summary", NULL, "show the calls, and then the summary", AT(with_summary),
     option_flag},
    {0, "errno-summary", NULL, "a summary, with a count of each error",
     AT(trace.summary.shows_errors), option_flag},
    {0, "summary-mode", "MODE", "a summary for each thread (default), or one total",
     AT(trace.summarises_threads), parse_summary_mode},
    {0, "max-summary", "N", "a summary, of only N calls", AT(trace.summary.most_rows),
     option_count},
    {0, "sched", NULL, "add each thread's running time to the summary",
     AT(trace.summary.shows_runtime), option_flag},
    {0, "csv", NULL, "print only the summary, as CSV", AT(trace.summary.format), option_flag,
     .mask = TABLE_CSV},
    {0, "json", NULL, "print only the summary, as JSON", AT(trace.summary.format), option_flag,
     .mask = TABLE_JSON},
    {0, "call-graph", "METHOD", "show stacks, by live[,BYTES], fp[,DEPTH], dwarf[,BYTES] or lbr",
     AT(record.sampling.stacks), parse_stacks, .complete = complete_stack_methods},
    {0, "kernel-syscall-graph", NULL, "with the kernel's part of a call's stack",
     AT(trace.shows_kernel_stacks), option_flag},
    {0, "max-stack", "N", "show stacks, of at most N frames", AT(trace.lines.most_frames),
     option_count},
    {0, "min-stack", "N", "show stacks, and only what has at least N frames",
     AT(trace.least_frames), option_count},
    {0, "inline", NULL, "show inlined functions in stacks (default; or --no-inline)",
     AT(input.inlines), option_flag},
    {'T', "time", NULL, "show the clock's time, and not that since the first event",
     AT(trace.lines.shows_full_time), option_flag},
    {0, "comm", NULL, "show each thread's name (default; or --no-comm)", AT(trace.lines.shows_comm),
     option_flag},
    {0, "show-cpu", NULL, "show each event's CPU", AT(trace.lines.shows_cpu), option_flag},
    {0, "libtraceevent_print", NULL, "show tracepoints as their own formats do",
     AT(trace.lines.uses_print_format), option_flag},
    {.offset = AT(record.ring_size), .include = ring_options},
    {'q', "quiet", NULL, "give no notes, and warn only of damage", AT(input.is_quiet), option_flag},
    NO_EFFECT("sort-events", NULL, "events are always in order"),
    NO_EFFECT("proc-map-timeout", "MS", "perch reads every mapping"),
    OPTIONS_END,
};

static bool resolve_options(Invocation *invocation, TraceSettings *settings, GError **error)
{
    TraceOptions *trace = &settings->trace;
    const bool wants_summary =
        invocation_has_any(invocation, "latency errno-summary summary-mode max-summary json csv");
    trace->shows_lines = settings->with_summary || !(settings->only_summary || wants_summary);
    trace->shows_summary =
        !trace->shows_lines || settings->with_summary || trace->summary.shows_runtime;
    trace->hides_calls =
        !choice_or(settings->traces_calls, syscall_filter_is_set(&trace->calls) ||
                                               !selection_has_events(&settings->selection));
    if (!format_options_check(invocation, "with-summary", "", error) ||
        !invocation_allows_only(
            invocation, "latency",
            "pid tid uid all-cpus inherit delay filter-pids duration output clobber "
            "csv json call-graph max-stack inline mmap-pages quiet",
            error) ||
        !invocation_excludes(
            invocation, "input",
            "probe filter cgroup pf uid all-cpus cpu inherit delay control call-graph mmap-pages",
            error))
        return false;
    if (settings->input.session.path && *invocation->words)
        return fail(error, ERROR_INVALID, "-i and a command cannot be used together");
    return !trace->hides_calls || selection_has_events(&settings->selection) ||
           settings->minor_faults || settings->major_faults || settings->input.session.path ||
           fail(error, ERROR_INVALID, "--no-syscalls leaves nothing to trace (add -e or -F)");
}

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
           input_finish(invocation, &settings->input, session);
}

/* perf takes -F's value from the next word too, and so do its users. */
static bool parse(Invocation *invocation, TraceSettings *settings, GError **error)
{
    while (invocation_parse(invocation, settings, error)) {
        char **words = invocation->words;
        if (!*words || !(str_equal(words[-1], "-F") || str_equal(words[-1], "--pf")) ||
            !parse_faults(settings, *words, NULL)) {
            settings->major_faults |= settings->bare_fault_options > 0;
            return true;
        }
        settings->bare_fault_options--;
    }
    return false;
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) latency = g_ptr_array_new();
    TraceSettings settings = {.input = INPUT_DEFAULTS,
                              .latency = latency,
                              .trace = {.lines.shows_comm = true, .summarises_threads = true}};
    bool is_done = parse(invocation, &settings, error);
    if (is_done && g_strcmp0(*invocation->words, "record") == 0 &&
        !str_equal(invocation->words[-1], "--"))
        is_done = trace_record(invocation, &settings, error);
    else if (is_done)
        is_done = (resolve_options(invocation, &settings, error) ||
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
    {"trace -s ./program", "only a summary"},
    {"trace --latency parse,fsync ./program", "how long these take, and who made the slow calls"},
    {0},
};

const Command command_trace = {
    .name = "trace",
    .operands = "[record [OPTION...]] " WORKLOAD_OPERANDS,
    .summary = "Show system calls and other events as they happen",
    .options = options,
    .runs_a_command = true,
    .run = run,
    .examples = examples,
    .verb = "record",
};
