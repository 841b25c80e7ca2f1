#include "commands/trace/trace_run.h"

#include <fnmatch.h>

typedef struct {
    const TraceOptions *options;
    Terminal *terminal;
    TraceLines lines;
    CallSummary summary;
    InternTable *is_wanted; /* caches a Choice for the address of each Syscall and Event */
    EventSwitch event_switch;
    u64 line_count, captured_paths;
} TraceRun;

static bool has_reached_limit(const TraceRun *run)
{
    return run->options->most_lines && run->line_count >= run->options->most_lines;
}

static bool admits_thread(const TraceRun *run, const Tracee *tracee)
{
    const TraceOptions *options = run->options;
    return !has_reached_limit(run) &&
           (!options->pids || sorted_ints_have(options->pids, tracee->pid)) &&
           (!options->tids || sorted_ints_have(options->tids, tracee->tid));
}

static bool wants_call(const TraceRun *run, const Syscall *syscall)
{
    Choice *choice = intern(run->is_wanted, (const void *)&syscall, sizeof syscall);
    if (!*choice)
        *choice = syscall_filter_has(&run->options->calls, syscall) ? CHOICE_YES : CHOICE_NO;
    return *choice == CHOICE_YES && !run->options->hides_calls;
}

static bool wants_event(const TraceRun *run, const Event *event)
{
    const GPtrArray *patterns = run->options->events;
    Choice *choice = intern(run->is_wanted, (const void *)&event, sizeof event);
    for (guint i = 0; patterns && !*choice && i < patterns->len; i++)
        if (fnmatch(patterns->pdata[i], event->name, 0) == 0)
            *choice = CHOICE_YES;
    *choice = *choice ?: patterns ? CHOICE_NO : CHOICE_YES;
    return *choice == CHOICE_YES;
}

static void count_line(TraceRun *run)
{
    run->line_count++;
    terminal_write_if_full(run->terminal, run->lines.out);
}

static bool has_enough_frames(TraceRun *run, Worker *worker, bool with_kernel)
{
    return trace_lines_load_stack(&run->lines, worker, with_kernel) >= run->options->least_frames;
}

static bool passes_filters(const TraceOptions *options, const Call *call)
{
    return (!options->only_failures || call_errno(call)) &&
           (!options->least_duration ||
            (call_is_complete(call) &&
             time_between(call->start, call->end) >= options->least_duration));
}

static void handle_call(void *context, Tracee *tracee, Worker *worker)
{
    TraceRun *run = context;
    const TraceOptions *options = run->options;
    const Call *call = &tracee->call;
    run->captured_paths += tracee->texts->len;
    if (!run->event_switch.is_on || !admits_thread(run, tracee) || !wants_call(run, call->syscall))
        return;
    run->lines.origin = run->lines.origin ?: call->start ?: call->end;
    if (options->shows_summary)
        call_summary_add_call(&run->summary, tracee);
    if (!options->shows_lines || !passes_filters(options, call) ||
        !has_enough_frames(run, worker, options->shows_kernel_stacks))
        return;
    trace_lines_write_call(&run->lines, tracee);
    count_line(run);
}

static void handle_call_sample(void *context, const Tracee *tracee, const Worker *worker)
{
    TraceRun *run = context;
    if (!run->event_switch.is_on || !admits_thread(run, tracee))
        return;
    trace_lines_write_sample(&run->lines, tracee, worker);
    terminal_write_if_full(run->terminal, run->lines.out);
}

static void handle_event(void *context, Tracee *tracee, const OtherEvent *event)
{
    Worker *worker = event->worker;
    TraceRun *run = context;
    const TraceOptions *options = run->options;
    const bool is_for_summary = event->kind == OTHER_RUNTIME && options->summary.shows_runtime;
    const bool is_admitted = event_switch_admits(&run->event_switch, worker->event) &&
                             admits_thread(run, tracee) &&
                             (is_for_summary || wants_event(run, worker->event));
    if (is_admitted && options->shows_summary)
        call_summary_add_event(&run->summary, tracee, event);
    if (!is_admitted || !options->shows_lines || is_for_summary ||
        !has_enough_frames(run, worker, true))
        return;
    trace_lines_write_event(&run->lines, tracee, event);
    count_line(run);
}

static void handle_loss(void *context, u64 count)
{
    const TraceRun *run = context;
    if (run->options->shows_lines && !has_reached_limit(run))
        g_string_append_printf(run->lines.out, "LOST %" PRIu64 " events!\n", count);
}

static bool flush(void *context)
{
    const TraceRun *run = context;
    return terminal_write(run->terminal, run->lines.out) && !has_reached_limit(run);
}

static bool check_event(const Header *header, const char *pattern, GError **error)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (!pattern || str_equal(event->name, pattern) || fnmatch(pattern, event->name, 0) == 0)
            return true;
    return fail(error, ERROR_NOT_FOUND, "%s is not among the recorded events (add it with -e)",
                pattern);
}

static bool check_events(const Header *header, const TraceOptions *options, GError **error)
{
    for (guint i = 0; options->events && i < options->events->len; i++)
        if (!check_event(header, options->events->pdata[i], error))
            return false;
    if (options->summary_mode == SUMMARY_BY_CGROUP &&
        !(header_sample_type(header) & PERF_SAMPLE_CGROUP))
        return fail(error, ERROR_UNSUPPORTED,
                    "the samples have no cgroups (use 'perch trace record --all-cgroups')");
    return event_switch_check(&options->event_switch, header, error) &&
           check_event(header, options->summary.shows_runtime ? "sched:sched_stat_runtime*" : NULL,
                       error);
}

bool trace_run(Session *session, const TrackerOptions *tracker, const TraceOptions *options,
               Terminal *terminal, GError **error)
{
    if (!check_events(session->header, options, error))
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(InternTable) is_wanted = intern_table_new(sizeof(Choice));
    TraceRun run = {
        .options = options,
        .terminal = terminal,
        .lines = {.layout = &options->lines,
                  .out = out,
                  .has_durations = !options->hides_calls &&
                                   session_has_tracepoint(session, "raw_syscalls:sys_exit")},
        .is_wanted = is_wanted,
        .event_switch = event_switch_start(&options->event_switch)};
    trace_lines_init(&run.lines, session);
    call_summary_init(&run.summary, options->summary_mode);
    syscall_tracker_run(
        session, tracker,
        &(TrackerHandlers){.context = &run,
                           .on_call = handle_call,
                           .on_call_sample = options->shows_samples ? handle_call_sample : NULL,
                           .on_event = handle_event,
                           .on_loss = handle_loss,
                           .flush = flush});
    call_summary_finish(&run.summary, session->model);
    if (options->shows_summary)
        call_summary_write(&run.summary, &options->summary, record_stats_lost(&session->stats),
                           out);
    if (options->shows_tool_stats)
        g_string_append_printf(out,
                               "Stats:\n  vfs_getname : %" PRIu64 "\n proc_getname: %" PRIu64 "\n",
                               run.captured_paths, tracker->tracees->listed_descriptors);
    terminal_write(terminal, out);
    call_summary_clear(&run.summary);
    trace_lines_clear(&run.lines);
    return true;
}
