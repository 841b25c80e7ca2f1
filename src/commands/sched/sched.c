#include "cli/shared_options/format_options.h"
#include "commands/record/record.h"
#include "commands/sched/cpu_option.h"
#include "commands/sched/stats/stats.h"
#include "commands/sched/views.h"
#include "commands/script/script.h"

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

#define AT(member) offsetof(SchedSettings, member)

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

static bool run_script(Invocation *invocation, GError **error)
{
    return script_run(invocation, &((SchedSettings *)invocation->settings)->input, error);
}

static bool run_stats(Invocation *invocation, GError **error)
{
    return sched_stats_run(invocation, &((SchedSettings *)invocation->settings)->input, error);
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
                     .run = sched_latency_run},
    &(const Command){"sched timehist", NULL,
                     "Show each time slice on a CPU, and the wait before it", timehist_options,
                     .run = sched_timehist_run},
    &(const Command){"sched map", NULL, "Show what ran on each CPU, in columns", map_options,
                     .run = sched_map_run},
    &(const Command){"sched script", NULL, "Print every event; it takes script's options",
                     script_options, .run = run_script},
    &(const Command){"sched replay", NULL, "Replay the running, sleeping and waking with threads",
                     replay_options, .run = sched_replay_run},
    &(const Command){"sched stats", "[SUBCOMMAND | [--] COMMAND [ARGUMENT...]]",
                     "Show how the counters of /proc/schedstat grow while a command runs",
                     sched_stats_options, .run = run_stats, .subcommands = sched_stats_subcommands},
    NULL,
};

static bool run(Invocation *invocation, GError **error)
{
    SchedSettings settings = {.input = INPUT_DEFAULTS,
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
