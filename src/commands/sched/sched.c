#include "cli/shared_options/input.h"
#include "cli/shared_options/table_options.h"
#include "commands/record/record.h"
#include "commands/sched/sched_text.h"
#include "commands/script/script.h"
#include "system/cpu_list.h"

typedef struct {
    InputSettings input;
    bool is_json;
    LatencyOptions latency;
    Buckets buckets;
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
    Buckets *buckets = target;
    if (!text)
        *buckets = *buckets ?: BUCKETS_LOGARITHMIC;
    else if (str_equal(text, "log") || str_equal(text, "linear"))
        *buckets = str_equal(text, "log") ? BUCKETS_LOGARITHMIC : BUCKETS_LINEAR;
    else
        return fail(error, ERROR_INVALID, "'%s' is neither log nor linear", text);
    return true;
}

static bool parse_cpus(void *target, const char *text, GError **error)
{
    GArray **list = target;
    g_clear_pointer(list, g_array_unref);
    return (*list = cpu_list_parse(text, error));
}

static bool parse_priorities(void *target, const char *text, GError **error)
{
    return parse_cpus(target, text, NULL) ||
           fail(error, ERROR_INVALID, "'%s' is not a list of priorities, such as 0,120-129", text);
}

#define AT(member) offsetof(Settings, member)

static const Option common_options[] = {
    {.offset = AT(input), .include = file_options},
    OPTIONS_END,
};

static const Option view_options[] = {
    {.include = common_options},
    {.offset = AT(input), .include = event_time_options},
    {0, "json", NULL, "print JSON", AT(is_json), option_flag},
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
    {0, "hist-mode", "SCALE", "that, with log or linear buckets", AT(buckets), parse_buckets},
    OPTIONS_END,
};

static const Option timehist_options[] = {
    {.include = view_options},
    {'s', "summary", NULL, "show only a summary of each thread", AT(timehist.shows_only_summary),
     option_flag},
    {'S', "with-summary", NULL, "show the events, and then that", AT(timehist.shows_summary),
     option_flag},
    {'w', "wakeups", NULL, "also show wake-ups", AT(timehist.shows_wakeups), option_flag},
    {'M', "migrations", NULL, "also show migrations", AT(timehist.shows_migrations), option_flag},
    {'n', "next", NULL, "show the task that runs next", AT(timehist.shows_next), option_flag},
    {0, "state", NULL, "show the state that a task leaves in; in the summary, kinds of waiting",
     AT(timehist.shows_state), option_flag},
    {0, "show-prio", NULL, "show priorities", AT(timehist.shows_priority), option_flag},
    {'P', "pre-migrations", NULL, "show how long a task was ready before it was migrated",
     AT(timehist.shows_wait_before_move), option_flag},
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
    {0, "max-stack", "N", "show so many frames (default: 5)", AT(timehist.most_frames),
     option_number},
    {.offset = AT(input), .include = search_options},
    OPTIONS_END,
};

static const Option map_options[] = {
    {.include = view_options},
    {0, "compact", NULL, "give a CPU a column only once it is used", AT(map.is_compact),
     option_flag},
    {0, "cpus", "LIST", "only these CPUs", AT(map.cpus), parse_cpus},
    {0, "task-name", "LIST", "only switches to and from tasks of these names", AT(map.names),
     option_words},
    {0, "fuzzy-name", NULL, "or of names that contain those", AT(map.is_fuzzy), option_flag},
    {0, "color-cpus", "LIST", "highlight these CPUs", AT(map.coloured_cpus), parse_cpus},
    {0, "color-pids", "LIST", "highlight these processes or threads", AT(coloured.pids),
     option_text},
    OPTIONS_END,
};

static const Option replay_options[] = {
    {.include = common_options},
    {'r', "repeat", "N", "do it so many times, or with 0 for ever (default: 10)", AT(repeats),
     option_number},
    OPTIONS_END,
};

typedef bool ViewWriter(const SchedView *view, const Settings *settings, GError **error);

static bool show(Invocation *invocation, ViewWriter *write, GError **error)
{
    Settings *settings = invocation->settings;
    if (!invocation_parse(invocation, settings, error))
        return false;
    g_autoptr(Session) session = input_open(invocation, &settings->input, error);
    g_auto(Filter) filter = {0};
    if (!session || !filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    g_auto(Schedule) schedule;
    schedule_init(&schedule, session);
    if (!write(&(SchedView){session, &schedule, &filter, settings->is_json, &invocation->terminal},
               settings, error))
        return false;
    input_finish(invocation, &settings->input, session);
    if (schedule.gaps && !invocation->terminal.write_error)
        terminal_say("note: %" PRIu64 " of %" PRIu64 " turns on a CPU have no recorded start, so "
                     "their lengths are unknown (events were lost, or not all threads recorded)",
                     schedule.gaps, schedule.switches);
    return true;
}

static bool write_latency(const SchedView *view, const Settings *settings, GError **error)
{
    return latency_write(view, &settings->latency, settings->buckets, error);
}

static bool write_timehist(const SchedView *view, const Settings *settings, GError **error)
{
    TimehistOptions options = settings->timehist;
    options.shows_summary |= options.shows_only_summary;
    if (options.shows_only_summary &&
        (options.shows_wakeups || options.shows_migrations || options.shows_next))
        return fail(error, ERROR_INVALID,
                    "-s shows no events, so -w, -M and -n have nothing to add to (use -S)");
    return timehist_write(view, &options, error);
}

static bool write_map(const SchedView *view, const Settings *settings, GError **error)
{
    g_auto(Filter) coloured = {0};
    MapOptions options = settings->map;
    options.coloured_tasks = settings->coloured.pids ? &coloured : NULL;
    options.has_colour = colour_is_wanted(CHOICE_UNSET);
    if (options.is_fuzzy && !options.names)
        return fail(error, ERROR_INVALID, "--fuzzy-name needs --task-name");
    return filter_init(&coloured, &settings->coloured, view->session->header, error) &&
           sched_map_write(view, &options, error);
}

static bool write_replay(const SchedView *view, const Settings *settings, GError **error)
{
    view->terminal->avoids_pager = true;
    return replay_write(view, settings->repeats, error);
}

static bool run_latency(Invocation *invocation, GError **error)
{
    return show(invocation, write_latency, error);
}

static bool run_timehist(Invocation *invocation, GError **error)
{
    return show(invocation, write_timehist, error);
}

static bool run_map(Invocation *invocation, GError **error)
{
    return show(invocation, write_map, error);
}

static bool run_replay(Invocation *invocation, GError **error)
{
    return show(invocation, write_replay, error);
}

static bool run_script(Invocation *invocation, GError **error)
{
    return script_run(invocation, &((Settings *)invocation->settings)->input, error);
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
        invocation, &(RecordPreset){tracepoints, .is_wide = true, .needs_arrivals = true}, error);
}

static const Command *const subcommands[] = {
    &(const Command){"sched record", WORKLOAD_OPERANDS,
                     "Record the scheduler's events; it takes record's options", record_options,
                     .run = run_record},
    &(const Command){"sched latency", NULL, "Show how long tasks waited for a CPU", latency_options,
                     .run = run_latency},
    &(const Command){"sched timehist", NULL, "Show each turn on a CPU, and the wait before it",
                     timehist_options, .run = run_timehist},
    &(const Command){"sched map", NULL, "Show what ran on each CPU, in columns", map_options,
                     .run = run_map},
    &(const Command){"sched script", NULL, "Print every event; it takes script's options",
                     script_options, .run = run_script},
    &(const Command){"sched replay", NULL, "Act out the running, sleeping and waking with threads",
                     replay_options, .run = run_replay},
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

const Command command_sched = {
    .name = "sched",
    .operands = "SUBCOMMAND",
    .summary = "Record and show what the scheduler did",
    .options = common_options,
    .run = run,
    .subcommands = subcommands,
};
