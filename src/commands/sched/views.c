#include "commands/sched/views.h"

#include "cli/shared_options/format_options.h"
#include "cli/shared_options/histogram_options.h"

typedef bool SchedView(const SchedSettings *settings, Schedule *schedule, TableOutput *output,
                       GError **error);

static bool analyse(Invocation *invocation, SchedView *show, GError **error)
{
    SchedSettings *settings = invocation->settings;
    if (!invocation_parse(invocation, settings, error) ||
        !format_options_check(invocation, "",
                              "histogram hist-mode with-summary compact color-cpus color-pids",
                              error))
        return false;
    g_autoptr(Session) session = input_open(invocation, &settings->input, error);
    g_auto(Filter) filter = {0};
    if (!session || !filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    if (!input_show_preamble(invocation, &settings->input, session))
        return input_finish(invocation, session);
    if (!sched_has_switches(session))
        return fail(error, ERROR_UNSUPPORTED,
                    "%s has no sched:sched_switch events with times and CPUs (make one with "
                    "'perch sched record')",
                    reader_path(session->reader));
    g_auto(Schedule) schedule;
    schedule_init(&schedule, session, &filter);
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {
        .format = settings->format, .out = out, .terminal = &invocation->terminal};
    table_output_open_object(&output, NULL);
    if (!show(settings, &schedule, &output, error))
        return false;
    table_output_close_object(&output);
    terminal_write(&invocation->terminal, out);
    input_finish(invocation, session);
    if (schedule.gaps && !invocation->terminal.write_error)
        invocation_notifier(invocation)(
            "note: %" PRIu64 " of %" PRIu64 " time slices have no recorded start, so "
            "their lengths are unknown (events were lost, or not all threads recorded)",
            schedule.gaps, schedule.switches);
    return true;
}

/* How many CPUs the recording says that its machine had; 0 if it does not. */
static guint cpu_count(const Session *session)
{
    const u32 count = header_cpu_counts(session->header).available;
    return count <= MOST_CPUS ? count : 0;
}

static void write_losses(const Schedule *schedule, TableOutput *output)
{
    const u64 lost = record_stats_lost(&schedule->session->stats);
    table_output_members(output, json_pack("{so so}", "lost_samples", json_count(lost),
                                           "unseen_arrivals", json_count(schedule->gaps)));
}

static bool show_latency(const SchedSettings *settings, Schedule *schedule, TableOutput *output,
                         G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) rows = latency_read(schedule, &settings->latency);
    write_losses(schedule, output);
    latency_write(rows, output);
    if (settings->buckets) {
        const LatencyHistogram histogram = latency_histogram(rows, settings->buckets);
        latency_histogram_write(&histogram, output);
    }
    return true;
}

static bool show_timehist(const SchedSettings *settings, Schedule *schedule, TableOutput *output,
                          GError **error)
{
    TimehistOptions options = settings->timehist;
    options.shows_summary |= options.shows_only_summary;
    if (options.shows_only_summary &&
        (options.shows_wakeups || options.shows_migrations || options.shows_next))
        return fail(error, ERROR_INVALID,
                    "-s shows no events, so -w, -M and -n have nothing to add to (use -S)");
    output->json_style = JSON_STYLE_COMPACT;
    TimehistTable table = {
        .options = &options, .output = output, .cpu_count = cpu_count(schedule->session)};
    if (!options.shows_only_summary)
        timehist_table_begin(&table);
    g_auto(SchedSummary) summary = timehist_read(schedule, &options, timehist_table_add, &table);
    if (!options.shows_only_summary)
        timehist_table_end(&table);
    output->json_style = JSON_STYLE_ONE_LINE;
    write_losses(schedule, output);
    if (options.shows_summary)
        sched_summary_write(&summary, schedule, options.shows_state, output);
    return true;
}

static bool show_map(const SchedSettings *settings, Schedule *schedule, TableOutput *output,
                     GError **error)
{
    g_auto(Filter) coloured = {0};
    MapOptions options = settings->map;
    options.coloured_tasks = settings->coloured.pids ? &coloured : NULL;
    options.has_colour = colour_is_wanted(CHOICE_UNSET);
    if (options.is_fuzzy && !options.names)
        return fail(error, ERROR_INVALID, "--fuzzy-name needs --task-name");
    if (!filter_init(&coloured, &settings->coloured, schedule->session->header, error))
        return false;
    output->json_style = JSON_STYLE_COMPACT;
    sched_map_write(schedule, &options, cpu_count(schedule->session), output);
    write_losses(schedule, output);
    return true;
}

static bool show_replay(const SchedSettings *settings, Schedule *schedule, TableOutput *output,
                        GError **error)
{
    Terminal *terminal = output->terminal;
    GString *out = output->out;
    const u64 repeats = settings->repeats;
    terminal->avoids_pager = true;
    g_auto(ReplayPlan) plan;
    replay_plan_read(&plan, schedule);
    replay_plan_write(&plan, out);
    ReplayTimes last, total = {0};
    for (u64 count = 1; terminal_write(terminal, out) && (!repeats || count <= repeats); count++) {
        if (!replay_run(&plan, &last, error))
            return false;
        total.elapsed += last.elapsed;
        total.cpu += last.cpu;
        replay_times_write(&last, &total, count, out);
    }
    return true;
}

bool sched_latency_run(Invocation *invocation, GError **error)
{
    return analyse(invocation, show_latency, error);
}

bool sched_timehist_run(Invocation *invocation, GError **error)
{
    return analyse(invocation, show_timehist, error);
}

bool sched_map_run(Invocation *invocation, GError **error)
{
    return analyse(invocation, show_map, error);
}

bool sched_replay_run(Invocation *invocation, GError **error)
{
    return analyse(invocation, show_replay, error);
}
