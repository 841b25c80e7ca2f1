#include "commands/trace/trace_live.h"

#include "base/os/thread.h"
#include "cli/live_session.h"
#include "cli/shared_options/measuring.h"
#include "commands/record/record.h"
#include "commands/trace/excluded_processes.h"
#include "commands/trace/syscall_events.h"

static const OutputKind kind_calls = {
    .name = "an output of perch trace",
    /* The time and CPU, and then a duration or a thread. */
    .start =
        " *(\\?|-?\\d+\\.\\d{3})( \\[\\d+\\])? (\\([ .\\dms]+\\): |(.*/)?\\d+ (\\S+\\(|m..fault ))"
        "|LOST \\d+ events!|\\n Summary of events:|\\{\\s*\"lost_samples\": ?\\d+,\\s*\"threads\""
        "|(comm,pid,tid,)?events,minor_faults,"};

typedef struct {
    const TraceSettings *settings;
    Terminal *terminal;
    TrackerOptions tracing;
} LiveTrace;

static bool select_calls(Selection *selection, const SyscallEventOptions *options,
                         RecordOptions *record, GError **error)
{
    bool has_strings;
    if (!syscall_events_select(selection, options, &has_strings, error))
        return false;
    record->sampling.user_registers |= syscall_events_registers();
    if (!has_strings)
        record->measurement.warn(
            "note: paths are shown as addresses, as capturing them takes Linux 6.19, or kprobes "
            "and root");
    return true;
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

static bool choose_events(TraceSettings *settings, LiveTrace *live, EventList *events,
                          GError **error)
{
    const TraceOptions *layout = &settings->layout;
    const MeasurementOptions *measurement = &settings->record.measurement;
    g_autofree char *filter =
        can_see_itself(measurement) ? excluded_processes_filter(live->tracing.hidden_pids) : NULL;
    if (!selection_begin(&settings->selection, events, error))
        return false;
    live->tracing.own_events = events->specs->len;
    FOR_EACH_POINTER(EventSpec, spec, events->specs)
        if (filter && spec->tracepoint)
            event_spec_add_filter(spec, filter);

    Selection added = {.probes = settings->selection.probes};
    select_faults(&added, settings, &settings->record.sampling);
    if (layout->summary.shows_runtime)
        selection_add(&added, (SelectionStep){.kind = STEP_EVENTS,
                                              .text = "sched:sched_stat_runtime/call-graph=no/"});
    const bool is_chosen =
        (layout->hides_calls ||
         select_calls(&added,
                      &(SyscallEventOptions){.calls = &layout->calls,
                                             .wants_strings = layout->shows_lines,
                                             .follows_descriptors = live->tracing.names_descriptors,
                                             .filter = filter},
                      &settings->record, error)) &&
        selection_begin(&added, events, error) &&
        selection_finish(&settings->selection, events, error);
    settings->selection.probes = added.probes;
    selection_clear(&added);
    return is_chosen;
}

static bool show(void *context, Session *session, GError **error)
{
    const LiveTrace *live = context;
    return trace_run(session, &live->tracing, &live->settings->layout, live->terminal, error);
}

bool trace_redirect(Invocation *invocation, const TraceSettings *settings, GError **error)
{
    return terminal_redirect(&invocation->terminal, settings->output, &kind_calls,
                             invocation_output_flags(invocation) | OUTPUT_GROWS, error);
}

bool trace_live(Invocation *invocation, TraceSettings *settings, GError **error)
{
    MeasurementOptions *measurement = &settings->record.measurement;
    const TraceOptions *layout = &settings->layout;
    if (!measuring_complete_options(invocation, &settings->selection, settings->input.is_quiet,
                                    measurement, error))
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
    if (measuring_is_wide(measurement) && layout->shows_lines && !settings->output &&
        isatty(STDERR_FILENO))
        excluded_processes_add_ancestors(hidden, measurement->warn);
    g_array_sort(hidden, compare_ints);

    g_auto(Tracees) tracees;
    tracees_init(&tracees);
    LiveTrace live = {
        .settings = settings,
        .terminal = &invocation->terminal,
        .tracing = {.tracees = &tracees,
                    .names_descriptors = layout->shows_lines && sees_whole_processes(measurement),
                    hidden}};
    if (live.tracing.names_descriptors && (pids || !can_see_itself(measurement)))
        tracees_list_descriptors(&tracees, pids);
    StackOptions *stacks = &settings->record.sampling.stacks;
    if (!stacks->method &&
        (layout->most_frames || layout->least_frames || layout->shows_kernel_stacks))
        stacks->method = host_arch(NULL) ? STACKS_LIVE : STACKS_FRAME_POINTER;
    settings->record.sampling.fields |= PERF_SAMPLE_CPU;

    g_auto(EventList) events;
    event_list_init(&events);
    return choose_events(settings, &live, &events, error) &&
           trace_redirect(invocation, settings, error) &&
           live_session_run(invocation,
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
    select_faults(selection, settings, &record->sampling);
    return settings->traces_calls == CHOICE_NO ||
           select_calls(selection,
                        &(SyscallEventOptions){
                            .calls = &settings->layout.calls,
                            .wants_strings = true,
                            .follows_descriptors = true,
                            .filter = can_see_itself(&record->measurement) ? filter : NULL},
                        record, error);
}

bool trace_record(Invocation *invocation, const TraceSettings *settings, GError **error)
{
    if (selection_has_events(&settings->selection))
        return fail_usage(invocation, error, "events other than system calls come after 'record'");
    return record_run_preset(
        invocation,
        &(RecordPreset){.add_events = add_recorded_events, settings, "event expr pf syscalls"},
        error);
}
