#include "commands/trace/trace_live.h"

#include "base/os/thread.h"
#include "cli/live_session.h"
#include "cli/shared_options/measuring.h"
#include "commands/record/record.h"
#include "commands/trace/capture/syscall_events.h"
#include "commands/trace/latency/latency.h"

/* Each thread lengthens the kernel's filter. */
enum { MOST_HIDDEN_THREADS = 40 };

static const OutputKind kind_calls = {
    .name = "an output of perch trace",
    /* The time and CPU, and then a duration or a thread. */
    .start = "( *(\\?|-?\\d+\\.\\d{3}) )?(\\[\\d+\\] )?"
             "(\\([ .\\dms]{9,}\\): |(.*/)?\\d+ (\\S+\\(|m..fault | \\.{3} \\[continued))"
             "| ?raw_syscalls:sys_e\\w+ +\\d+\\.\\d{3} |Stats:\\n  vfs_getname "
             "|LOST \\d+ events!|\\n Summary of events:|\\{\\s*\"lost_samples\": "
             "?\\d+,\\s*\"(threads|functions)\""
             "|(comm,pid,tid,|cgroup,)?events,minor_faults,|Function +In +Calls "
             "|name,kind,binary,count,"};

typedef struct {
    const TraceSettings *settings;
    Terminal *terminal;
    TrackerOptions tracker;
    const Latency *latency;
} LiveTrace;

/* Adds perch's ancestors, such as the terminal: showing a line makes them call the kernel, which
 * would be traced and shown in an endless loop. */
static void hide_ancestors(GArray *pids, MessageFunction *warn)
{
    g_autoptr(GString) names = g_string_new(NULL);
    ThreadStatus status = {.parent = getppid()};
    while (status.parent > 1 && thread_status(status.parent, &status)) {
        g_array_append_val(pids, status.pid);
        g_string_append_printf(names, "%s%s (%d)", names->len ? ", " : "", status.comm, status.pid);
    }
    if (names->len)
        warn("note: leaving out %s, which this output goes through (or use -o)", names->str);
}

/* A tracepoint filter that excludes perch's threads, and as many threads of `pids` as fit. */
static char *exclusion_filter(const GArray *pids)
{
    g_autofree char *own = thread_exclusion_filter();
    GString *filter = g_string_new(own);
    guint count = 0;
    FOR_EACH(pid_t, pid, pids) {
        g_autoptr(GArray) tids = process_thread_ids(*pid);
        FOR_EACH(pid_t, tid, tids)
            if (*pid != getpid() && count++ < MOST_HIDDEN_THREADS)
                g_string_append_printf(filter, "&&common_pid!=%d", *tid);
    }
    return g_string_free(filter, false);
}

static void select_faults(Selection *selection, const TraceSettings *settings,
                          SamplingOptions *sampling)
{
    if (settings->minor_faults)
        selection_add(selection,
                      (SelectionStep){.kind = STEP_EVENTS, .text = "minor-faults/period=1/"});
    if (settings->major_faults)
        selection_add(selection,
                      (SelectionStep){.kind = STEP_EVENTS, .text = "major-faults/period=1/"});
    if (settings->minor_faults || settings->major_faults) {
        sampling->fields |= PERF_SAMPLE_ADDR;
        sampling->data_mappings = true;
    }
}

static bool can_see_itself(const MeasurementOptions *measurement)
{
    return measuring_is_wide(measurement) || measurement->target.user;
}

/* Descriptors can be named only if no close is missed, which takes tracing every thread of a
 * process all the time. */
static bool sees_whole_processes(const MeasurementOptions *measurement)
{
    const TargetOptions *target = &measurement->target;
    return !target->tids && !target->cpus && target->inherit != CHOICE_NO &&
           !measurement->delay.starts_off && !measurement->control;
}

static u64 stack_copy_size(const TraceSettings *settings, bool is_default)
{
    return choice_or(settings->copies_contents, is_default || settings->stack_copy_size)
               ? settings->stack_copy_size ?: USUAL_STACK_COPY
               : 0;
}

static bool choose_events(TraceSettings *settings, LiveTrace *live, EventList *events,
                          GError **error)
{
    const TraceOptions *trace = &settings->trace;
    const MeasurementOptions *measurement = &settings->record.measurement;
    g_autofree char *filter =
        can_see_itself(measurement) ? exclusion_filter(live->tracker.hidden_pids) : NULL;
    if (!selection_begin(&settings->selection, events, error))
        return false;
    live->tracker.own_events = events->specs->len;
    FOR_EACH_POINTER(EventSpec, spec, events->specs)
        if (filter && spec->tracepoint)
            event_spec_add_filter(spec, filter);

    Selection added = {.probes = settings->selection.probes};
    select_faults(&added, settings, &settings->record.sampling);
    if (trace->summary.shows_runtime)
        selection_add(&added, (SelectionStep){.kind = STEP_EVENTS,
                                              .text = "sched:sched_stat_runtime/call-graph=no/"});
    const SyscallEventOptions calls = {.calls = &trace->calls,
                                       .wants_strings = trace->shows_lines,
                                       .stack_copy_size =
                                           trace->shows_lines ? stack_copy_size(settings, true) : 0,
                                       .splits_events = true,
                                       .follows_descriptors = live->tracker.names_descriptors,
                                       .filter = filter};
    const bool is_chosen =
        (trace->hides_calls || syscall_events_select(&added, &calls, &settings->record, error)) &&
        selection_begin(&added, events, error) &&
        selection_finish(&settings->selection, events, error);
    settings->selection.probes = added.probes;
    selection_clear(&added);
    return is_chosen;
}

static bool show(void *context, Session *session, GError **error)
{
    const LiveTrace *live = context;
    const MeasurementOptions *measurement = &live->settings->record.measurement;
    if (live->latency->functions) {
        if (!*measurement->command && isatty(STDERR_FILENO))
            measurement->warn("timing calls until Ctrl-C");
        latency_run(live->latency, session, &live->tracker, &live->settings->trace, live->terminal);
        return true;
    }
    return trace_run(session, &live->tracker, &live->settings->trace, live->terminal, error);
}

bool trace_redirect(Invocation *invocation, const TraceSettings *settings, GError **error)
{
    return terminal_redirect(&invocation->terminal, settings->output, &kind_calls,
                             invocation_output_flags(invocation) | OUTPUT_GROWS, error);
}

bool trace_live(Invocation *invocation, TraceSettings *settings, GError **error)
{
    MeasurementOptions *measurement = &settings->record.measurement;
    const TraceOptions *trace = &settings->trace;
    if (!measuring_complete_options(invocation, &settings->selection, measurement, error))
        return false;
    g_autoptr(GArray) hidden = settings->hidden_pids
                                   ? process_ids_parse(settings->hidden_pids, "process", error)
                                   : ARRAY_OF(pid_t);
    g_autoptr(GArray) pids = hidden && measurement->target.pids
                                 ? process_ids_parse(measurement->target.pids, "process", error)
                                 : NULL;
    if (!hidden || *error)
        return invocation_mark_usage_error(invocation);
    ARRAY_ADD(pid_t, hidden, getpid());
    if (measuring_is_wide(measurement) && trace->shows_lines && !settings->output &&
        isatty(STDERR_FILENO))
        hide_ancestors(hidden, measurement->warn);
    g_array_sort(hidden, compare_ints);

    g_auto(Latency) latency = {0};
    if (settings->latency->len && !latency_prepare(&latency, settings->latency, measurement,
                                                   &settings->selection, &settings->trace, error))
        return false;
    g_auto(Tracees) tracees;
    tracees_init(&tracees);
    LiveTrace live = {
        .settings = settings,
        .terminal = &invocation->terminal,
        .latency = &latency,
        .tracker = {.tracees = &tracees,
                    .names_descriptors = trace->shows_lines && sees_whole_processes(measurement),
                    .hidden_pids = hidden}};
    if (live.tracker.names_descriptors && (pids || !can_see_itself(measurement)))
        tracees_list_descriptors(&tracees, pids);
    StackOptions *stacks = &settings->record.sampling.stacks;
    if (!invocation_has_any(invocation, "call-graph") &&
        (latency.functions || trace->lines.most_frames || trace->least_frames ||
         trace->shows_kernel_stacks))
        stacks->method = host_arch(NULL) ? STACKS_LIVE : STACKS_FRAME_POINTER;
    settings->record.sampling.fields |= PERF_SAMPLE_CPU;
    settings->record.sampling.cgroups = trace->summary_mode == SUMMARY_BY_CGROUP;

    g_auto(EventList) events;
    event_list_init(&events);
    if (!choose_events(settings, &live, &events, error) ||
        !trace_redirect(invocation, settings, error))
        return false;
    if (!trace->shows_lines)
        signals_survive_repeat();
    return live_session_run(invocation,
                            &(LiveSession){.record = settings->record,
                                           .events = &events,
                                           .input = settings->input,
                                           .read = show,
                                           .context = &live},
                            error);
}

static bool add_recorded_events(const void *context, Selection *selection, RecordOptions *record,
                                GError **error)
{
    const TraceSettings *settings = context;
    g_autofree char *filter = thread_exclusion_filter();
    const SyscallEventOptions calls = {.calls = &settings->trace.calls,
                                       .wants_strings = true,
                                       .stack_copy_size = stack_copy_size(settings, false),
                                       .follows_descriptors = true,
                                       .filter =
                                           can_see_itself(&record->measurement) ? filter : NULL};
    select_faults(selection, settings, &record->sampling);
    return settings->traces_calls == CHOICE_NO ||
           syscall_events_select(selection, &calls, record, error);
}

bool trace_record(Invocation *invocation, const TraceSettings *settings, GError **error)
{
    if (settings->latency->len)
        return fail_usage(invocation, error,
                          "--latency times calls as they happen, and records nothing");
    if (selection_has_events(&settings->selection))
        return fail_usage(invocation, error, "events other than system calls come after 'record'");
    return record_run_preset(
        invocation,
        &(RecordPreset){.add_events = add_recorded_events,
                        .context = settings,
                        .earlier_options = "event expr pf syscalls contents stack-copy"},
        error);
}
