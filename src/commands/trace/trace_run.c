#include "commands/trace/trace_run.h"

#include <fnmatch.h>

typedef struct {
    const TraceOptions *layout;
    Terminal *terminal;
    TraceLines lines;
    CallSummary summary;
    GHashTable *is_wanted; /* caches a Choice for each Syscall and Event */
    bool is_on;            /* as --switch-on and --switch-off have it */
    u64 line_count;
} TraceRun;

static bool has_reached_limit(const TraceRun *run)
{
    return run->layout->most_lines && run->line_count >= run->layout->most_lines;
}

static bool admits_thread(const TraceRun *run, const Tracee *tracee)
{
    const TraceOptions *layout = run->layout;
    return run->is_on && !has_reached_limit(run) &&
           (!layout->pids || sorted_ints_have(layout->pids, tracee->pid)) &&
           (!layout->tids || sorted_ints_have(layout->tids, tracee->tid));
}

static Choice cached_choice(const TraceRun *run, const void *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(run->is_wanted, key));
}

static bool cache_choice(const TraceRun *run, const void *key, bool is_wanted)
{
    g_hash_table_insert(run->is_wanted, (void *)key,
                        GUINT_TO_POINTER(is_wanted ? CHOICE_YES : CHOICE_NO));
    return is_wanted;
}

static bool wants_call(const TraceRun *run, const Syscall *syscall)
{
    const Choice choice = cached_choice(run, syscall);
    return choice ? choice == CHOICE_YES
                  : cache_choice(run, syscall,
                                 !run->layout->hides_calls &&
                                     syscall_filter_has(&run->layout->calls, syscall));
}

static bool wants_event(const TraceRun *run, const Event *event)
{
    const GPtrArray *patterns = run->layout->events;
    const Choice choice = cached_choice(run, event);
    bool is_named = !patterns;
    for (guint i = 0; !choice && !is_named && i < patterns->len; i++)
        is_named = fnmatch(patterns->pdata[i], event->name, 0) == 0;
    return choice ? choice == CHOICE_YES : cache_choice(run, event, is_named);
}

static void count_line(TraceRun *run)
{
    run->line_count++;
    terminal_write_if_full(run->terminal, run->lines.out);
}

static bool has_enough_frames(TraceRun *run, Worker *worker, bool with_kernel)
{
    return trace_lines_load_stack(&run->lines, worker, with_kernel) >= run->layout->least_frames;
}

static bool passes_filters(const TraceOptions *layout, const Call *call)
{
    return (!layout->only_failures || call_errno(call)) &&
           (!layout->least_duration ||
            (call_is_complete(call) &&
             time_between(call->start, call->end) >= layout->least_duration));
}

static void handle_call(void *context, Tracee *tracee, Worker *worker)
{
    TraceRun *run = context;
    const TraceOptions *layout = run->layout;
    const Call *call = &tracee->call;
    if (!admits_thread(run, tracee) || !wants_call(run, call->syscall))
        return;
    run->lines.origin = run->lines.origin ?: call->start ?: call->end;
    if (layout->shows_summary)
        call_summary_add_call(&run->summary, tracee);
    if (!layout->shows_lines || !passes_filters(layout, call) ||
        !has_enough_frames(run, worker, layout->shows_kernel_stacks))
        return;
    trace_lines_write_call(&run->lines, tracee);
    count_line(run);
}

static void handle_event(void *context, Tracee *tracee, const OtherEvent *event)
{
    Worker *worker = event->worker;
    TraceRun *run = context;
    const TraceOptions *layout = run->layout;
    const char *name = worker->event->name;
    const bool is_switch =
        g_strcmp0(name, run->is_on ? layout->switch_off : layout->switch_on) == 0;
    const bool turns_off = is_switch && run->is_on;
    run->is_on |= is_switch;
    const bool is_for_summary = event->kind == OTHER_RUNTIME && layout->summary.shows_runtime;
    const bool is_admitted = admits_thread(run, tracee) && (!is_switch || layout->shows_switches) &&
                             (is_for_summary || wants_event(run, worker->event));
    run->is_on &= !turns_off;
    if (is_admitted && layout->shows_summary)
        call_summary_add_event(&run->summary, tracee, event);
    if (!is_admitted || !layout->shows_lines || is_for_summary ||
        !has_enough_frames(run, worker, true))
        return;
    trace_lines_write_event(&run->lines, tracee, event);
    count_line(run);
}

static void handle_loss(void *context, u64 count)
{
    const TraceRun *run = context;
    if (run->layout->shows_lines && !has_reached_limit(run))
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

static bool check_events(const Header *header, const TraceOptions *layout, GError **error)
{
    for (guint i = 0; layout->events && i < layout->events->len; i++)
        if (!check_event(header, layout->events->pdata[i], error))
            return false;
    return check_event(header, layout->switch_on, error) &&
           check_event(header, layout->switch_off, error) &&
           check_event(header, layout->summary.shows_runtime ? "sched:sched_stat_runtime*" : NULL,
                       error);
}

bool trace_run(Session *session, const TrackerOptions *options, const TraceOptions *layout,
               Terminal *terminal, GError **error)
{
    if (!check_events(session->header, layout, error))
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GHashTable) is_wanted = g_hash_table_new(NULL, NULL);
    TraceRun run = {
        .layout = layout,
        .terminal = terminal,
        .lines = {.layout = &layout->lines,
                  .out = out,
                  .most_frames = layout->most_frames,
                  .has_durations = !layout->hides_calls &&
                                   session_has_tracepoint(session, "raw_syscalls:sys_exit")},
        .is_wanted = is_wanted,
        .is_on = !layout->switch_on};
    trace_lines_init(&run.lines, session);
    call_summary_init(&run.summary, layout->summarises_threads);
    syscall_tracker_run(session, options,
                        &(TrackerHandlers){.context = &run,
                                           .on_call = handle_call,
                                           .on_event = handle_event,
                                           .on_loss = handle_loss,
                                           .flush = flush});
    call_summary_finish(&run.summary);
    if (layout->shows_summary)
        call_summary_write(&run.summary, &layout->summary, record_stats_lost(&session->stats), out);
    terminal_write(terminal, out);
    call_summary_clear(&run.summary);
    trace_lines_clear(&run.lines);
    return true;
}
