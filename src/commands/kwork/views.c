#include "commands/kwork/views.h"

static u64 show_sums(const KworkSettings *settings, WorkQuery query, bool of_delays,
                     TableOutput *output)
{
    g_auto(WorkSums) sums;
    work_sums_read(&sums, query, of_delays, settings->order);
    work_sums_write(&sums, settings->shows_summary, output);
    return sums.works.unmatched + sums.unraised;
}

static u64 show_report(const KworkSettings *settings, WorkQuery query, TableOutput *output)
{
    return show_sums(settings, query, false, output);
}

static u64 show_latency(const KworkSettings *settings, WorkQuery query, TableOutput *output)
{
    return show_sums(settings, query, true, output);
}

static u64 show_timehist(const KworkSettings *settings, WorkQuery query, TableOutput *output)
{
    g_autoptr(CallerNames) callers =
        settings->shows_stacks ? caller_names_new(query.session->catalog, settings->most_frames)
                               : NULL;
    query.callers = callers;
    output->json_style = JSON_STYLE_COMPACT;
    g_auto(Works) works = work_runs_write(query, output);
    return works.unmatched;
}

static u64 show_top(const KworkSettings *settings, WorkQuery query, TableOutput *output)
{
    g_auto(Usage) usage;
    usage_read(&usage, query, settings->order);
    usage_write(&usage, output);
    return usage.works.unmatched + usage.schedule.gaps;
}

#define INTERRUPTS (BIT(WORK_IRQ) | BIT(WORK_SOFTIRQ))
#define WORKS (INTERRUPTS | BIT(WORK_QUEUED))
#define RAISED_WORKS (BIT(WORK_SOFTIRQ) | BIT(WORK_QUEUED))

const WorkView work_report = {.classes = WORKS, .needed = WORKS, .show = show_report};
const WorkView work_latency = {
    .classes = RAISED_WORKS, .needed = RAISED_WORKS, .show = show_latency};
const WorkView work_timehist = {.classes = WORKS, .needed = WORKS, .show = show_timehist};
const WorkView work_top = {
    .classes = INTERRUPTS | BIT(WORK_SCHED), .needed = BIT(WORK_SCHED), .show = show_top};

static bool check_recording(const KworkSettings *settings, const Session *session, GError **error)
{
    const u64 needed = settings->view->needed & settings->classes ?: settings->view->needed;
    const u64 fields = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW;
    g_autofree char *names = work_class_list(needed);
    if (!(work_classes_recorded(session) & needed) ||
        (header_sample_type(session->header) & fields) != fields)
        return fail(error, ERROR_UNSUPPORTED,
                    "%s has no events of %s with times and CPUs (make one with 'perch kwork "
                    "record')",
                    reader_path(session->reader), names);
    return !settings->shows_stacks ||
           header_sample_type(session->header) & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) ||
           fail(error, ERROR_UNSUPPORTED,
                "%s has no stacks (make one with 'perch kwork record -g')",
                reader_path(session->reader));
}

bool work_view_write(void *context, Session *session, GError **error)
{
    const KworkSettings *settings = context;
    Terminal *terminal = &settings->invocation->terminal;
    g_auto(Filter) filter = {0};
    if (!check_recording(settings, session, error) ||
        !filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.format = settings->format, .out = out, .terminal = terminal};
    table_output_open_object(&output, NULL);
    const WorkQuery query = {.session = session,
                             .filter = &filter,
                             .classes = settings->classes,
                             .name = settings->name};
    const u64 skipped = settings->view->show(settings, query, &output);
    table_output_members(&output, json_pack("{so so}", "lost_samples",
                                            json_count(record_stats_lost(&session->stats)),
                                            "skipped_runs", json_count(skipped)));
    table_output_close_object(&output);
    terminal_write(terminal, out);
    if (skipped && terminal_close(terminal))
        invocation_notifier(settings->invocation)(
            "note: left out %" PRIu64 " run%s of which an event is missing, as at the recording's "
            "two ends",
            skipped, plural(skipped));
    return true;
}
