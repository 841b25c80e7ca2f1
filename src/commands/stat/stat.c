#include "cli/shared_options/measuring.h"
#include "commands/stat/counting.h"
#include "commands/stat/counts_file.h"
#include "commands/stat/event_choice.h"
#include "commands/stat/stat_report.h"
#include "system/topology.h"

#include <unistd.h>

enum { COMPARED_RUNS = 10 };

/* The rest would measure more than the commands, cut their runs short, or split their rows. */
#define COMPARE_OPTIONS                                                                           \
    "repeat warmup pre post sync event pfm-events filter exclude-perf group all-user all-kernel " \
    "detailed cputype null inherit delay control no-merge hybrid-merge scale json-output csv "    \
    "output append clobber log-fd quiet verbose"

typedef struct {
    EventChoice choice;
    MeasurementOptions measuring;
    CountingOptions counting;
    StatOutput output;
    u64 runs; /* 0: until interrupted */
    unsigned verbosity;
    const char *before_each, *after_each;
    bool syncs, stores, compares;
    u64 warm_ups;
    ComparedCommands compared;
    ComparedSide side; /* of the current run */
    const char *store_path;
    CountsWriter store;
    Measurement measurement;
} Settings;

static bool parse_milliseconds(void *target, const char *text, GError **error)
{
    return g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT32, target, NULL) ||
           fail(error, ERROR_INVALID, "'%s' is not a whole number of milliseconds above zero",
                text);
}

static bool parse_topdown(void *level, G_GNUC_UNUSED const char *text, G_GNUC_UNUSED GError **error)
{
    *(u64 *)level = *(u64 *)level ?: 1;
    return true;
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {.offset = AT(choice.selection), .include = selection_options},
    {'d', "detailed", NULL, "add cache events; repeat it for more", AT(choice.detail),
     option_repeated},
    {'M', "metrics", "LIST", "work out these metrics, or groups of them", AT(choice.metrics.names),
     option_list, .complete = complete_metrics},
    {0, "topdown", NULL, "work out the vendor's top-down metrics", AT(choice.metrics.topdown_level),
     parse_topdown},
    {0, "td-level", "N", "to this level (default: 1)", AT(choice.metrics.topdown_level),
     option_count},
    {0, "metric-no-group", NULL, "do not group a metric's events", AT(choice.metrics.avoids_groups),
     option_flag},
    {0, "metric-no-merge", NULL, "do not share events between metrics",
     AT(choice.metrics.avoids_sharing), option_flag},
    NO_EFFECT("metric-no-threshold", NULL, "perch applies no thresholds"),
    {0, "cputype", "KIND", "use only one kind of core, such as core or atom", AT(choice.core_kind),
     option_text},
    {0, "for-each-cgroup", "LIST", "count in each of these cgroups, or of those that match",
     AT(choice.each_cgroup), option_text},
    {'n', "null", NULL, "count nothing, and only take the time", AT(choice.counts_nothing),
     option_flag},
    {.offset = AT(measuring), .include = measurement_options},
    {0, "timeout", "MS", "stop after this long", AT(counting.timeout_ms), parse_milliseconds},
    {'r', "repeat", "N", "run N times, or with 0 until interrupted, and show the spread", AT(runs),
     option_number},
    {0, "compare", NULL, "compare two quoted commands, in 10 interleaved runs of each, or -r N",
     AT(compares), option_flag},
    {0, "warmup", "N", "first run each of those N times, uncounted (default: 1)", AT(warm_ups),
     option_number},
    {0, "table", NULL, "show the time of each run of --repeat", AT(output.style.shows_table),
     option_flag},
    {0, "pre", "COMMAND", "run this before each run", AT(before_each), option_text},
    {0, "post", "COMMAND", "run this after each run", AT(after_each), option_text},
    {'S', "sync", NULL, "flush the file systems before each run", AT(syncs), option_flag},
    {'I', "interval-print", "MS", "show the counts this often", AT(counting.interval_ms),
     parse_milliseconds},
    {0, "interval-count", "N", "stop after N intervals", AT(counting.interval_count), option_count},
    {0, "interval-clear", NULL, "clear the screen before each", AT(output.clears_screen),
     option_flag},
    {0, "summary", NULL, "show the totals after the last", AT(output.shows_summary), option_flag},
    {0, "no-csv-summary", NULL, "in CSV, do not start the totals with 'summary'",
     AT(output.style.omits_summary_label), option_flag},
    {.offset = AT(output), .include = stat_output_options},
    {'v', "verbose", NULL, "show what the kernel is asked for", AT(verbosity), option_repeated},
    NO_EFFECT("no-affinity", NULL, "perch does not pin itself"),
    OPTIONS_END,
};

static bool check_options(Invocation *invocation, const Settings *settings, GError **error)
{
    const TargetOptions *target = &settings->measuring.target;
    const Split split = settings->output.aggregation.split;
    const bool has_threads = target->pids || target->tids || target->user;
    const bool has_cpus = !has_threads && (target->all_cpus || target->cpus || !*invocation->words);
    if (target->cpus && (has_threads || split == SPLIT_THREAD))
        return fail(error, ERROR_INVALID,
                    "-C cannot be used with threads, which are counted wherever they run");
    if (split == SPLIT_THREAD && !has_threads && !has_cpus)
        return fail(error, ERROR_INVALID,
                    "--per-thread needs threads that are running: give -p, -t, -u or -a");
    if (split != SPLIT_NONE && split != SPLIT_THREAD && !has_cpus)
        return fail(error, ERROR_INVALID, "only whole CPUs can be split that way: give -a or -C");
    if (settings->runs != 1 &&
        (!*invocation->words || settings->stores || settings->counting.interval_ms))
        return fail(error, ERROR_INVALID,
                    "--repeat needs a command, and cannot be used with -I or 'stat record'");
    if ((settings->counting.interval_count || settings->output.clears_screen) &&
        !settings->counting.interval_ms)
        return fail(error, ERROR_INVALID, "--interval-count and --interval-clear need -I");
    if (settings->output.style.shows_table && settings->runs == 1)
        return fail(error, ERROR_INVALID, "--table needs --repeat");
    if (settings->stores && settings->compares)
        return fail(error, ERROR_INVALID, "--compare cannot be used with 'stat record'");
    if (!settings->compares && invocation_has_any(invocation, "warmup"))
        return fail(error, ERROR_INVALID, "--warmup needs --compare");
    if (settings->stores && settings->choice.counts_nothing)
        return fail(error, ERROR_INVALID, "'stat record' has nothing to store with --null");
    return invocation_excludes(invocation, "null", "event detailed metrics topdown td-level",
                               error) &&
           invocation_excludes(invocation, "for-each-cgroup", "cgroup pid tid uid", error);
}

static char *subject_of(const MeasurementOptions *measurement, TargetKind kind)
{
    const TargetOptions *target = &measurement->target;
    g_autofree char *command = g_strjoinv(" ", (char **)measurement->command);
    return kind == TARGET_COMMAND ? g_strdup_printf("'%s'", command)
           : target->pids         ? g_strdup_printf("process id '%s'", target->pids)
           : target->tids         ? g_strdup_printf("thread id '%s'", target->tids)
           : target->user         ? g_strdup_printf("user '%s'", target->user)
           : target->cpus         ? g_strdup_printf("'CPU(s) %s'", target->cpus)
                                  : g_strdup("'system wide'");
}

static bool run_hook(const Measurement *measurement, const char *command, GError **error)
{
    const char *const words[] = {"/bin/sh", "-c", command, NULL};
    Workload hook;
    if (!command)
        return true;
    bool has_run =
        workload_prepare(&hook, (char *const *)words, &measurement->signals.blocked_before,
                         measurement->options->redirects_stdout, error) &&
        workload_start(&hook, error);
    workload_finish(&hook);
    return has_run && (!hook.status || fail(error, ERROR_SYSTEM, "'%s' failed, with status %d",
                                            command, hook.status));
}

static bool handle_counts(void *context, const CountSet *counts, GError **error)
{
    Settings *settings = context;
    if (settings->compares) {
        compared_commands_add_run(&settings->compared, settings->side,
                                  &settings->output.aggregation, counts);
        return true;
    }
    /* A run that was cut short would spoil the mean of the whole ones. */
    if (settings->measurement.was_interrupted && settings->output.total)
        return true;
    return (!settings->stores || counts_writer_add(&settings->store, counts, error)) &&
           stat_output_add(&settings->output, counts, error);
}

/* The status is that of the last run that failed. */
static bool run_once(Invocation *invocation, Settings *settings, GPtrArray *specs, GError **error)
{
    Measurement *measurement = &settings->measurement;
    /* Close the previous run's events only now: tracepoints are slow to close, and that must not
     * delay its counts. */
    measurement_detach(measurement);
    if (!run_hook(measurement, settings->before_each, error))
        return false;
    if (settings->compares)
        compared_commands_rewind_input(&settings->compared);
    if (settings->syncs)
        sync();
    const bool is_counted =
        counting_run(measurement, specs, &settings->counting, handle_counts, settings, error);
    if (measurement->failed_to_execute)
        measurement_detach(measurement);
    if (is_counted || measurement->failed_to_execute)
        invocation->status = measurement_status(measurement) ?: invocation->status;
    return is_counted && run_hook(measurement, settings->after_each, error);
}

/* The runs that were finished are shown, whatever becomes of a later one. */
static bool run_all(Invocation *invocation, Settings *settings, GPtrArray *specs, GError **error)
{
    const u64 runs = settings->runs ?: UINT64_MAX;
    bool is_ok = true;
    for (u64 run = 0; is_ok && run < runs && !settings->measurement.was_interrupted; run++)
        is_ok = run_once(invocation, settings, specs, error);
    return stat_output_finish(&settings->output, is_ok ? error : NULL) && is_ok;
}

/* A run that failed did other work than the rest, so it ends the comparison. */
static bool run_pair(Invocation *invocation, Settings *settings, GPtrArray *specs, u64 pair,
                     GError **error)
{
    const Measurement *measurement = &settings->measurement;
    for (u64 run = 2 * pair; run < 2 * pair + 2 && !measurement->was_interrupted; run++) {
        settings->side = side_of_run(run);
        settings->measuring.command = settings->compared.words[settings->side];
        if (!run_once(invocation, settings, specs, error))
            return false;
        if (invocation->status && !measurement->was_interrupted)
            return fail(error, ERROR_SYSTEM, "--compare stopped, as '%s' failed with status %d",
                        settings->compared.texts[settings->side], invocation->status);
    }
    return true;
}

/* The pairs that were finished are shown, whatever becomes of a later one. */
static bool run_pairs(Invocation *invocation, Settings *settings, GPtrArray *specs, GError **error)
{
    ComparedCommands *compared = &settings->compared;
    const Measurement *measurement = &settings->measurement;
    const u64 pairs = settings->runs ?: UINT64_MAX;
    compared_commands_mark_input(compared, settings->measuring.warn);
    bool is_ok = true;
    for (u64 i = 0; is_ok && i < settings->warm_ups && !measurement->was_interrupted; i++)
        is_ok = run_pair(invocation, settings, specs, 0, error);
    while (is_ok && compared->pairs < pairs && !measurement->was_interrupted) {
        is_ok = run_pair(invocation, settings, specs, compared->pairs, error);
        if (is_ok && !measurement->was_interrupted)
            compared_commands_end_pair(compared);
    }
    if (compared->pairs < 2)
        return is_ok && fail(error, ERROR_INVALID,
                             "--compare was interrupted before each command had run twice");
    return stat_output_comparison(&settings->output, compared, is_ok ? error : NULL) && is_ok;
}

static bool open_store(Invocation *invocation, Settings *settings, GError **error)
{
    static const StoredSplit stored[] = {
        [SPLIT_NONE] = STORED_AS_ONE,      [SPLIT_CPU] = STORED_BY_CPU,
        [SPLIT_CORE] = STORED_AS_ONE,      [SPLIT_DIE] = STORED_BY_DIE,
        [SPLIT_SOCKET] = STORED_BY_SOCKET, [SPLIT_NODE] = STORED_AS_ONE,
        [SPLIT_THREAD] = STORED_AS_ONE};
    const AggregationOptions *aggregation = &settings->output.aggregation;
    const char *path = measuring_output_path(settings->store_path);
    settings->store.config = (StatConfig){
        .of = {stored[aggregation->split], settings->counting.interval_ms, aggregation->scales}};
    settings->store.command_line = invocation->command_line;
    settings->measuring.redirects_stdout = str_equal(path, "-");
    return destination_create(&settings->store.destination, path,
                              invocation_output_flags(invocation) | OUTPUT_GROWS, error);
}

static bool measure(Invocation *invocation, Settings *settings, GError **error)
{
    const TargetKind kind = settings->measurement.target.kind;
    settings->choice.metrics.warn = settings->measuring.warn;
    settings->choice.metrics.counts_whole_cores =
        kind == TARGET_CPUS && !settings->measuring.target.cpus;
    g_auto(EventList) events;
    event_list_init(&events);
    g_autoptr(GPtrArray) metrics =
        event_choice_apply(&settings->choice, kind == TARGET_CPUS, &events, error);
    if (!metrics)
        return false;
    if (settings->verbosity)
        measuring_show_attrs(events.specs);
    StatOutput *output = &settings->output;
    g_autoptr(GArray) places = output->aggregation.split ? topology_of_host() : NULL;
    g_autofree char *subject = subject_of(&settings->measuring, kind);
    output->aggregation.places = places;
    output->subject = subject;
    output->metrics = metrics;
    output->by_interval = settings->counting.interval_ms;
    output->style.is_repeated = settings->runs != 1;
    output->style.hides_zeros |= kind == TARGET_ALL_THREADS;
    settings->store.sources = &events.sources;
    return stat_output_open(invocation, output, error) &&
           (!settings->stores || open_store(invocation, settings, error)) &&
           (settings->compares ? run_pairs : run_all)(invocation, settings, events.specs, error);
}

static bool count(Invocation *invocation, Settings *settings, GError **error)
{
    if (!measuring_complete_options(invocation, &settings->choice.selection,
                                    settings->output.is_quiet, &settings->measuring, error))
        return false;
    settings->measuring.target.per_thread = settings->output.aggregation.split == SPLIT_THREAD;
    settings->measuring.target.all_cpus |= settings->choice.each_cgroup != NULL;
    settings->measuring.waits_after_interrupt = true;
    if (!check_options(invocation, settings, error))
        return invocation_mark_usage_error(invocation);
    bool is_counted = measurement_open(&settings->measurement, &settings->measuring, error) &&
                      measure(invocation, settings, error);
    measurement_close(&settings->measurement);
    return is_counted;
}

/* As in perf, "rec" and "rep" will do. After "--", the word is a program's name. */
static bool comes_next(const Invocation *invocation, const char *subcommand)
{
    const char *word = *invocation->words;
    return word && strlen(word) > 2 && g_str_has_prefix(subcommand, word) &&
           !str_equal(invocation->words[-1], "--");
}

/* After "record", -o names the recording. */
static bool parse_record(Invocation *invocation, Settings *settings, GError **error)
{
    const char *text_path = g_steal_pointer(&settings->output.path);
    if (!invocation_parse(invocation, settings, error))
        return false;
    settings->stores = true;
    settings->store_path = settings->output.path;
    settings->output.path = text_path;
    return true;
}

/* Options may also come between and after the two commands, each of which is one word. */
static bool parse_compared(Invocation *invocation, Settings *settings, GError **error)
{
    ComparedCommands *compared = &settings->compared;
    for (ComparedSide side = SIDE_OLD; side < SIDES && *invocation->words; side++) {
        compared->texts[side] = *invocation->words;
        if (!invocation_parse(invocation, settings, error))
            return false;
    }
    if (!compared->texts[SIDE_NEW] || *invocation->words)
        return fail_usage(invocation, error,
                          "--compare takes two commands, each in quotes with its arguments");
    if (!invocation_has_any(invocation, "repeat"))
        settings->runs = COMPARED_RUNS;
    if (settings->runs == 1)
        return fail_usage(invocation, error, "--compare needs -r 2 or more, to measure the noise");
    if (!invocation_allows_only(invocation, "compare", COMPARE_OPTIONS, error) ||
        !compared_commands_init(compared, error))
        return invocation_mark_usage_error(invocation);
    invocation->words = compared->words[SIDE_OLD];
    return true;
}

static bool run_verb(Invocation *invocation, Settings *settings, GError **error)
{
    if (settings->compares)
        return parse_compared(invocation, settings, error) && count(invocation, settings, error);
    if (comes_next(invocation, "report"))
        return stat_report_run(invocation, &settings->output, error);
    return (!comes_next(invocation, "record") || parse_record(invocation, settings, error)) &&
           count(invocation, settings, error);
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) metric_names = g_ptr_array_new();
    Settings settings = {.choice.metrics.names = metric_names,
                         .output = STAT_OUTPUT_DEFAULTS,
                         .runs = 1,
                         .warm_ups = 1};
    const bool is_done =
        invocation_parse(invocation, &settings, error) && run_verb(invocation, &settings, error);
    compared_commands_clear(&settings.compared);
    counts_writer_clear(&settings.store);
    stat_output_close(&settings.output);
    measuring_clear(&settings.choice.selection);
    return is_done;
}

static const Example examples[] = {
    {"stat ./program", "the usual counts"},
    {"stat -r 5 -e task-clock,faults ./program", "five runs, and their spread"},
    {"stat --compare './old input' './new input'", "which is faster, and how surely"},
    {"stat -I 1000 -p 1234", "each second of a running process"},
    {"stat record ./program", "store the counts"},
    {"stat report", "show stored counts"},
    {0},
};

static const ConfigKey config_keys[] = {
    {"stat.big-num", .on = "--big-num", .off = "--no-big-num"},
    {0},
};

const Command command_stat = {
    .name = "stat",
    .operands = "[record | report] " WORKLOAD_OPERANDS,
    .summary = "Count events in a command, a process or the system",
    .options = options,
    .runs_a_command = true,
    .run = run,
    .examples = examples,
    .config_keys = config_keys,
    .verb = "record",
};
