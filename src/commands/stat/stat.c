#include "commands/stat/stat.h"

#include "commands/stat/cpu_domains.h"
#include "commands/stat/root_ports.h"
#include "commands/stat/smi_freeze.h"
#include "commands/stat/stat_runs.h"
#include "commands/stat/stored/stat_report.h"
#include "system/cpu_list.h"
#include "system/topology.h"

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

static StoredSplit stored_split(Split split)
{
    return split == SPLIT_CPU      ? STORED_BY_CPU
           : split == SPLIT_DIE    ? STORED_BY_DIE
           : split == SPLIT_SOCKET ? STORED_BY_SOCKET
                                   : STORED_AS_ONE;
}

static bool open_store(Invocation *invocation, StatSettings *settings, GError **error)
{
    const AggregationOptions *aggregation = &settings->output.aggregation;
    const char *path = measuring_output_path(settings->store_path);
    settings->store.config =
        (StatConfig){.of = {stored_split(aggregation->split), settings->counting.interval_ms,
                            aggregation->scales}};
    settings->store.command_line = invocation->command_line;
    settings->measuring.redirects_stdout = str_equal(path, "-");
    return destination_create(&settings->store.destination, path,
                              invocation_output_flags(invocation) | OUTPUT_GROWS, error);
}

/* Both results are NULL where the split does not need them. */
static bool describe_cpus(const AggregationOptions *options, const GPtrArray *pmus, GArray **places,
                          GArray **domains, GError **error)
{
    *places = options->split ? topology_of_host() : NULL;
    if (options->split == SPLIT_CLUSTER)
        *domains = cluster_domains_of_host(*places);
    return options->split != SPLIT_CACHE ||
           (*domains = cache_domains_of_host(*places, pmus, options->cache_level, error));
}

static bool measure(Invocation *invocation, StatSettings *settings, EventList *events,
                    GError **error)
{
    const TargetKind kind = settings->measurement.target.kind;
    MetricOptions *wanted = &settings->choice.metrics;
    wanted->warn = settings->measuring.warn;
    wanted->scope = settings->counting.scope = kind != TARGET_CPUS               ? COUNTS_THREADS
                                               : settings->measuring.target.cpus ? COUNTS_SOME_CPUS
                                                                                 : COUNTS_ALL_CPUS;
    g_autoptr(GPtrArray) metrics =
        event_choice_apply(&settings->choice, kind == TARGET_CPUS, events, error);
    StatOutput *output = &settings->output;
    g_autoptr(GArray) places = NULL, domains = NULL;
    if (!metrics ||
        !describe_cpus(&output->aggregation, events->sources.pmus, &places, &domains, error))
        return false;
    if (invocation->verbosity)
        measuring_show_attrs(events->specs);
    g_autofree char *subject = subject_of(&settings->measuring, kind);
    output->aggregation.places = places;
    output->aggregation.domains = domains;
    output->subject = subject;
    output->metrics = metrics;
    output->by_interval = settings->counting.interval_ms;
    output->style.is_repeated = settings->runs != 1;
    output->style.hides_zeros |= kind == TARGET_ALL_THREADS;
    output->style.only_metrics = wanted->of_smis || settings->choice.ports;
    settings->store.sources = &events->sources;
    g_auto(SmiFreeze) freeze = {0};
    return stat_output_open(invocation, output, error) &&
           (!settings->stores || open_store(invocation, settings, error)) &&
           (!wanted->of_smis || smi_freeze_begin(&freeze, error)) &&
           (settings->compares ? stat_runs_compare : stat_runs_repeat)(invocation, settings,
                                                                       events->specs, error);
}

/* Scripts know by these words that there is nothing to count, and that it is not their fault. */
static bool check_some_cpu_is_online(const char *list, GError **error)
{
    g_autoptr(GArray) named = list ? cpu_list_parse(list, NULL) : NULL;
    g_autoptr(GArray) online = named ? cpu_list_online(NULL) : NULL;
    g_autoptr(GArray) common = online ? cpu_list_common(named, online) : NULL;
    return !common || common->len ||
           fail(error, ERROR_NOT_FOUND,
                "No supported events found: CPU %s is offline or absent (lscpu lists those online)",
                list);
}

static bool list_ports(Invocation *invocation, const GArray *ports, GError **error)
{
    if (!invocation_allows_only(invocation, "iostat", "", error) ||
        !invocation_limit_operands(invocation, 0, error))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    root_ports_write_list(ports, text);
    terminal_write(&invocation->terminal, text);
    return true;
}

static bool count(Invocation *invocation, StatSettings *settings, GError **error)
{
    const bool of_ports = invocation_has_any(invocation, "iostat"),
               lists_ports = g_strcmp0(settings->ports, "list") == 0;
    AggregationOptions *aggregation = &settings->output.aggregation;
    TargetOptions *target = &settings->measuring.target;
    if (!measuring_complete_options(invocation, &settings->choice.selection, &settings->measuring,
                                    error))
        return false;
    aggregation->split = of_ports ? SPLIT_PORT : aggregation->split;
    target->per_thread = aggregation->split == SPLIT_THREAD;
    target->all_cpus |= settings->choice.each_cgroup || of_ports;
    settings->measuring.waits_after_interrupt = true;
    if (!stat_options_check(invocation, settings, error))
        return invocation_mark_usage_error(invocation);
    g_auto(EventList) events;
    event_list_init(&events);
    g_autoptr(GArray) ports =
        of_ports ? root_ports_find(events.sources.pmus, lists_ports ? NULL : settings->ports, error)
                 : NULL;
    if ((of_ports && !ports) || !check_some_cpu_is_online(target->cpus, error))
        return false;
    if (lists_ports)
        return list_ports(invocation, ports, error);
    settings->choice.ports = aggregation->ports = ports;
    bool is_counted = measurement_open(&settings->measurement, &settings->measuring, error) &&
                      measure(invocation, settings, &events, error);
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

static bool run_verb(Invocation *invocation, StatSettings *settings, GError **error)
{
    if (settings->compares)
        return stat_options_parse_compared(invocation, settings, error) &&
               count(invocation, settings, error);
    if (comes_next(invocation, "report"))
        return stat_report_run(invocation, &settings->output, error);
    return (!comes_next(invocation, "record") ||
            stat_options_parse_record(invocation, settings, error)) &&
           count(invocation, settings, error);
}

bool stat_run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) metric_names = g_ptr_array_new();
    StatSettings settings = {.choice.metrics.names = metric_names,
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
    {"stat.no-csv-summary", .on = "--no-csv-summary"},
    {0},
};

const Command command_stat = {
    .name = "stat",
    .operands = "[record | report] " WORKLOAD_OPERANDS,
    .summary = "Count events in a command, a process or the system",
    .options = stat_options,
    .runs_a_command = true,
    .run = stat_run,
    .examples = examples,
    .config_keys = config_keys,
    .verb = "record",
};
