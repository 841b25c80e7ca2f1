#include "commands/trace/trace_text.h"

#include "base/text.h"
#include "commands/trace/trace_event_text.h"

#include <fnmatch.h>

enum { TIME_WIDTH = 10, DURATION_WIDTH = 6, CALL_WIDTH = 70 };

typedef struct {
    const TraceLayout *layout;
    Terminal *terminal;
    GString *out;
    TraceStacks *stacks;
    CallSummary summary;
    GHashTable *verdicts; /* a Choice for each Syscall and Event that was met */
    bool has_calls, is_on;
    u64 origin, lines;
} View;

static bool is_full(const View *view)
{
    return view->layout->most_lines && view->lines >= view->layout->most_lines;
}

static bool admits_thread(const View *view, const Tracee *tracee)
{
    const TraceLayout *layout = view->layout;
    return view->is_on && !is_full(view) &&
           (!layout->pids || sorted_ints_have(layout->pids, tracee->pid)) &&
           (!layout->tids || sorted_ints_have(layout->tids, tracee->tid));
}

static Choice verdict_on(const View *view, const void *subject)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(view->verdicts, subject));
}

static bool give_verdict(const View *view, const void *subject, bool is_wanted)
{
    g_hash_table_insert(view->verdicts, (void *)subject,
                        GUINT_TO_POINTER(is_wanted ? CHOICE_YES : CHOICE_NO));
    return is_wanted;
}

static bool wants_call(const View *view, const Syscall *syscall)
{
    const Choice verdict = verdict_on(view, syscall);
    return verdict ? verdict == CHOICE_YES
                   : give_verdict(view, syscall,
                                  !view->layout->hides_calls &&
                                      syscall_filter_has(&view->layout->calls, syscall));
}

static bool wants_event(const View *view, const Event *event)
{
    const GPtrArray *patterns = view->layout->events;
    const Choice verdict = verdict_on(view, event);
    bool is_named = !patterns;
    for (guint i = 0; !verdict && !is_named && i < patterns->len; i++)
        is_named = fnmatch(patterns->pdata[i], event->name, 0) == 0;
    return verdict ? verdict == CHOICE_YES : give_verdict(view, event, is_named);
}

/* A time of 0 is unknown. A line has a place for a duration if any may have one. */
static void begin_line(View *view, const Tracee *tracee, u64 time, i32 cpu, const Call *call)
{
    const TraceLayout *layout = view->layout;
    GString *out = view->out;
    view->origin = view->origin ?: time;
    if (!time) {
        text_padded(out, "?", TIME_WIDTH);
    } else if (layout->shows_full_time || time >= view->origin) {
        text_milliseconds(out, time - (layout->shows_full_time ? 0 : view->origin), TIME_WIDTH);
    } else { /* a call that began before the first to end */
        const size_t start = out->len;
        text_char(out, '-');
        text_milliseconds(out, view->origin - time, 0);
        text_align(out, start, TIME_WIDTH);
    }
    if (layout->shows_cpu) {
        text_add(out, " [");
        text_zero_padded(out, (u32)MAX(cpu, 0), 3);
        text_char(out, ']');
    }
    if (call && call_is_complete(call)) {
        text_add(out, " (");
        text_milliseconds(out, time_between(call->start, call->end), DURATION_WIDTH);
        text_add(out, " ms): ");
    } else {
        text_add(out, view->has_calls ? " (         ): " : " ");
    }
    if (layout->shows_comm) {
        text_add(out, tracee->comm ?: "[unknown]");
        text_char(out, '/');
    }
    text_signed(out, ABS(tracee->tid), 0);
    text_char(out, ' ');
}

static void end_line(View *view)
{
    text_char(view->out, '\n');
    trace_stacks_write(view->stacks, view->out);
    view->lines++;
    terminal_write_if_full(view->terminal, view->out);
}

static bool has_enough_frames(const View *view, Worker *worker, bool with_kernel)
{
    return trace_stacks_load(view->stacks, worker, with_kernel) >= view->layout->least_frames;
}

static bool is_notable(const TraceLayout *layout, const Call *call)
{
    return (!layout->only_failures || call_errno(call)) &&
           (!layout->least_duration ||
            (call_is_complete(call) &&
             time_between(call->start, call->end) >= layout->least_duration));
}

static void hear_call(void *context, Tracee *tracee, Worker *worker)
{
    View *view = context;
    const TraceLayout *layout = view->layout;
    const Call *call = &tracee->call;
    GString *out = view->out;
    if (!admits_thread(view, tracee) || !wants_call(view, call->syscall))
        return;
    view->origin = view->origin ?: call->start ?: call->end;
    if (layout->shows_summary)
        call_summary_add_call(&view->summary, tracee);
    if (!layout->shows_lines || !is_notable(layout, call) ||
        !has_enough_frames(view, worker, layout->shows_kernel_stacks))
        return;
    begin_line(view, tracee, call->start, call->cpu, call);
    const size_t start = out->len;
    text_add(out, call->start ? "" : " ... [continued]: ");
    call_write(call, out);
    text_repeat(out, ' ', CALL_WIDTH - (i64)(out->len - start));
    text_add(out, call->end ? " = " : call->syscall->never_returns ? " = ?" : " ...");
    if (call->end)
        call_write_result(call, out);
    end_line(view);
}

static void hear_event(void *context, Tracee *tracee, const OtherEvent *event)
{
    Worker *worker = event->worker;
    View *view = context;
    const TraceLayout *layout = view->layout;
    const char *name = worker->event->name;
    const bool is_switch =
        g_strcmp0(name, view->is_on ? layout->switch_off : layout->switch_on) == 0;
    const bool turns_off = is_switch && view->is_on;
    view->is_on |= is_switch;
    const bool is_admitted = admits_thread(view, tracee) &&
                             (!is_switch || layout->shows_switches) &&
                             ((event->kind == OTHER_RUNTIME && layout->summary.shows_runtime) ||
                              wants_event(view, worker->event));
    view->is_on &= !turns_off;
    if (is_admitted && layout->shows_summary)
        call_summary_add_event(&view->summary, tracee, event);
    if (!is_admitted || !layout->shows_lines ||
        (event->kind == OTHER_RUNTIME && layout->summary.shows_runtime) ||
        !has_enough_frames(view, worker, true))
        return;
    begin_line(view, tracee, worker->sample.time, worker->sample.cpu, NULL);
    if (event->kind == OTHER_MINOR_FAULT || event->kind == OTHER_MAJOR_FAULT)
        trace_fault_write(view->stacks, worker, event->kind == OTHER_MAJOR_FAULT, view->out);
    else
        trace_event_write(worker, layout->uses_print_format, view->out);
    end_line(view);
}

static void hear_loss(void *context, u64 count)
{
    const View *view = context;
    if (view->layout->shows_lines && !is_full(view))
        g_string_append_printf(view->out, "LOST %" PRIu64 " events!\n", count);
}

static bool flush(void *context)
{
    const View *view = context;
    return terminal_write(view->terminal, view->out) && !is_full(view);
}

static bool check_event(const Header *header, const char *pattern, GError **error)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (!pattern || str_equal(event->name, pattern) || fnmatch(pattern, event->name, 0) == 0)
            return true;
    return fail(error, ERROR_INVALID, "%s is not among the recorded events (add it with -e)",
                pattern);
}

static bool check_events(const Header *header, const TraceLayout *layout, GError **error)
{
    for (guint i = 0; layout->events && i < layout->events->len; i++)
        if (!check_event(header, layout->events->pdata[i], error))
            return false;
    return check_event(header, layout->switch_on, error) &&
           check_event(header, layout->switch_off, error) &&
           check_event(header, layout->summary.shows_runtime ? "sched:sched_stat_runtime*" : NULL,
                       error);
}

bool trace_text_write(Session *session, const TracingOptions *options, const TraceLayout *layout,
                      Terminal *terminal, GError **error)
{
    if (!check_events(session->header, layout, error))
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
    g_autoptr(TraceStacks) stacks = trace_stacks_new(session, layout->most_frames);
    View view = {layout,
                 terminal,
                 out,
                 stacks,
                 .verdicts = verdicts,
                 !layout->hides_calls && session_has_tracepoint(session, "raw_syscalls:sys_exit"),
                 !layout->switch_on};
    call_summary_init(&view.summary, layout->summarises_threads);
    tracing_run(session, options,
                &(TracingHandlers){&view, hear_call, hear_event, hear_loss, flush});
    call_summary_finish(&view.summary);
    if (layout->shows_summary)
        call_summary_write(&view.summary, &layout->summary, record_stats_lost(&session->stats),
                           out);
    terminal_write(terminal, out);
    call_summary_clear(&view.summary);
    return true;
}
