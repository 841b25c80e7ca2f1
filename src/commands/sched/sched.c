#include "cli/shared_options/format_options.h"
#include "cli/shared_options/histogram_options.h"
#include "cli/shared_options/input.h"
#include "commands/record/record.h"
#include "commands/sched/cpu_option.h"
#include "commands/sched/sched_text.h"
#include "commands/sched/stats/stats.h"
#include "commands/script/script.h"

typedef struct {
    InputSettings input;
    TableFormat format;
    LatencyOptions latency;
    BucketScale buckets;
    TimehistOptions timehist;
    MapOptions map;
    FilterOptions coloured;
    u64 repeats;
} Settings;

static bool parse_order(void *order, const char *text, GError **error)
{
    return key_list_parse(order, text, latency_key_names, error);
}

static bool parse_buckets(void *target, const char *text, GError **error)
{
    BucketScale *buckets = target;
    if (!text)
        *buckets = *buckets ?: BUCKETS_LOGARITHMIC;
    else if (str_equal(text, "log") || str_equal(text, "linear"))
        *buckets = str_equal(text, "log") ? BUCKETS_LOGARITHMIC : BUCKETS_LINEAR;
    else
        return fail(error, ERROR_INVALID, "'%s' is neither log nor linear", text);
    return true;
}

static bool parse_priorities(void *target, const char *text, GError **error)
{
    return option_cpus(target, text, NULL) ||
           fail(error, ERROR_INVALID, "'%s' is not a list of priorities, such as 0,120-129", text);
}

#define AT(member) offsetof(Settings, member)

static const Option common_options[] = {
    {.offset = AT(input), .include = file_options},
    {'D', "dump-raw-trace", NULL, "show every record, in hexadecimal and decoded", AT(input.dumps),
     option_flag},
    OPTIONS_END,
};

static const Option view_options[] = {
    {.include = common_options},
    {.offset = AT(input), .include = event_time_options},
    {.offset = AT(format), .include = format_options},
    OPTIONS_END,
};

static const Option latency_options[] = {
    {.include = view_options},
    {'p', "pids", NULL, "a row for each thread, and not for each name", AT(latency.by_thread),
     option_flag},
    {'s', "sort", "KEYS", "order by avg, max, switch, runtime or pid", AT(latency.order),
     parse_order},
    {'C', "CPU", "LIST", "only what happened on these CPUs", AT(input.filter.cpus), option_text},
    {'H', "histogram", NULL, "also show how the delays are distributed", AT(buckets),
     parse_buckets},
    {0, "hist-mode", "SCALE", "the histogram, with log or linear buckets", AT(buckets),
     parse_buckets},
    OPTIONS_END,
};

static const Option timehist_options[] = {
    {.include = view_options},
    {'s', "summary", NULL, "show only a summary of each thread", AT(timehist.shows_only_summary),
     option_flag},
    {'S', "with-summary", NULL, "show the events, and then the summary", AT(timehist.shows_summary),
     option_flag},
    {'w', "wakeups", NULL, "also show wake-ups", AT(timehist.shows_wakeups), option_flag},
    {'M', "migrations", NULL, "also show migrations", AT(timehist.shows_migrations), option_flag},
    {'n', "next", NULL, "show the task that runs next", AT(timehist.shows_next), option_flag},
    {0, "state", NULL, "show the state that a task leaves in; in the summary, kinds of waiting",
     AT(timehist.shows_state), option_flag},
    {0, "show-prio", NULL, "show priorities", AT(timehist.shows_priority), option_flag},
    {'P', "pre-migrations", NULL, "show how long a task was ready before it was migrated",
     AT(timehist.shows_pre_migration), option_flag},
    {'V', "cpu-visual", NULL, "add a column for each CPU", AT(timehist.shows_cpus), option_flag},
    {'I', "idle-hist", NULL, "only switches to and from idleness", AT(timehist.shows_only_idle),
     option_flag},
    {'C', "cpu", "LIST", "only what happened on these CPUs", AT(input.filter.cpus), option_text},
    {'p', "pid", "LIST", "only these processes", AT(input.filter.pids), option_text},
    {'t', "tid", "LIST", "only these threads", AT(input.filter.tids), option_text},
    {0, "prio", "LIST", "only tasks of these priorities, such as 0,120-129",
     AT(timehist.priorities), parse_priorities},
    {'g', "call-graph", NULL, "show stacks, if there are any (default; or --no-call-graph)",
     AT(timehist.shows_stacks), option_flag},
    {0, "max-stack", "N", "show N frames (default: 5)", AT(timehist.most_frames), option_number},
    {.offset = AT(input), .include = search_options},
    OPTIONS_END,
};

static const Option map_options[] = {
    {.include = view_options},
    {0, "compact", NULL, "give a CPU a column only once it is used", AT(map.is_compact),
     option_flag},
    {0, "cpus", "LIST", "only these CPUs", AT(map.cpus), option_cpus},
    {0, "task-name", "LIST", "only switches to and from tasks of these names", AT(map.names),
     option_words},
    {0, "fuzzy-name", NULL, "match any name that contains one of --task-name's", AT(map.is_fuzzy),
     option_flag},
    {0, "color-cpus", "LIST", "highlight these CPUs", AT(map.coloured_cpus), option_cpus},
    {0, "color-pids", "LIST", "highlight these processes or threads", AT(coloured.pids),
     option_text},
    OPTIONS_END,
};

static const Option replay_options[] = {
    {.include = common_options},
    {'r', "repeat", "N", "do it N times, or with 0 for ever (default: 10)", AT(repeats),
     option_number},
    OPTIONS_END,
};

typedef bool SchedView(const Settings *settings, Schedule *schedule, TableOutput *output,
                       GError **error);

static bool analyse(Invocation *invocation, SchedView *show, GError **error)
{
    Settings *settings = invocation->settings;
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
        return input_finish(invocation, &settings->input, session);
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
    input_finish(invocation, &settings->input, session);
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
    Cursor counts = header_feature(session->header, FEATURE_CPU_COUNT);
    const u32 count = cursor_u32(&counts);
    return count <= MOST_CPUS ? count : 0;
}

static void write_losses(const Schedule *schedule, TableOutput *output)
{
    const u64 lost = record_stats_lost(&schedule->session->stats);
    table_output_members(output, json_pack("{so so}", "lost_samples", json_count(lost),
                                           "unseen_arrivals", json_count(schedule->gaps)));
}

static bool show_latency(const Settings *settings, Schedule *schedule, TableOutput *output,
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

static bool show_timehist(const Settings *settings, Schedule *schedule, TableOutput *output,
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

static bool show_map(const Settings *settings, Schedule *schedule, TableOutput *output,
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

static bool show_replay(const Settings *settings, Schedule *schedule, TableOutput *output,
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

static bool run_latency(Invocation *invocation, GError **error)
{
    return analyse(invocation, show_latency, error);
}

static bool run_timehist(Invocation *invocation, GError **error)
{
    return analyse(invocation, show_timehist, error);
}

static bool run_map(Invocation *invocation, GError **error)
{
    return analyse(invocation, show_map, error);
}

static bool run_replay(Invocation *invocation, GError **error)
{
    return analyse(invocation, show_replay, error);
}

static bool run_script(Invocation *invocation, GError **error)
{
    return script_run(invocation, &((Settings *)invocation->settings)->input, error);
}

static bool run_stats(Invocation *invocation, GError **error)
{
    return sched_stats_run(invocation, &((Settings *)invocation->settings)->input, error);
}

static bool run_record(Invocation *invocation, GError **error)
{
    static const char *const tracepoints[] = {"sched:sched_switch",
                                              "sched:sched_waking|sched:sched_wakeup",
                                              "sched:sched_wakeup_new",
                                              "sched:sched_stat_runtime",
                                              "sched:sched_migrate_task",
                                              "sched:sched_process_fork",
                                              NULL};
    return record_run_preset(
        invocation,
        &(RecordPreset){.tracepoints = tracepoints, .is_wide = true, .needs_switch_events = true},
        error);
}

static const Command *const subcommands[] = {
    &(const Command){"sched record", WORKLOAD_OPERANDS,
                     "Record the scheduler's events; it takes record's options", record_options,
                     .run = run_record},
    &(const Command){"sched latency", NULL, "Show how long tasks waited for a CPU", latency_options,
                     .run = run_latency},
    &(const Command){"sched timehist", NULL,
                     "Show each time slice on a CPU, and the wait before it", timehist_options,
                     .run = run_timehist},
    &(const Command){"sched map", NULL, "Show what ran on each CPU, in columns", map_options,
                     .run = run_map},
    &(const Command){"sched script", NULL, "Print every event; it takes script's options",
                     script_options, .run = run_script},
    &(const Command){"sched replay", NULL, "Replay the running, sleeping and waking with threads",
                     replay_options, .run = run_replay},
    &(const Command){"sched stats", "[SUBCOMMAND | [--] COMMAND [ARGUMENT...]]",
                     "Show how the counters of /proc/schedstat grow while a command runs",
                     sched_stats_options, .run = run_stats, .subcommands = sched_stats_subcommands},
    NULL,
};

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.input = INPUT_DEFAULTS,
                         .timehist = {.shows_stacks = true, .most_frames = 5},
                         .repeats = 10};
    const bool is_done = invocation_run_subcommand(invocation, &settings, error);
    g_clear_pointer(&settings.timehist.priorities, g_array_unref);
    g_clear_pointer(&settings.map.cpus, g_array_unref);
    g_clear_pointer(&settings.map.coloured_cpus, g_array_unref);
    g_strfreev(settings.map.names);
    return is_done;
}

static const Example examples[] = {
    {"sched record ./program", "the whole system, while that runs"},
    {"sched latency", "who waited for a CPU, and how long"},
    {"sched timehist -w", "each time slice, and who woke whom"},
    {"sched map", "a column for each CPU"},
    {"sched script", "every event"},
    {"sched replay", "act it out again"},
    {"sched stats sleep 5", "the scheduler's counters, at almost no cost"},
    {"sched stats record ./program", "the same, into perf.data"},
    {"sched stats report", "show that"},
    {"sched stats diff", "compare it with the recording before"},
    {0},
};

const Command command_sched = {
    .name = "sched",
    .operands = "SUBCOMMAND",
    .summary = "Record and show what the scheduler did",
    .options = common_options,
    .run = run,
    .subcommands = subcommands,
    .examples = examples,
};
