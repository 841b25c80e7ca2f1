#include "commands/stat/stat_options.h"

enum { COMPARED_RUNS = 10 };

/* The rest would measure more than the commands, cut their runs short, or split their rows. */
#define COMPARE_OPTIONS                                                                           \
    "repeat warmup pre post sync event pfm-events filter exclude-perf group all-user all-kernel " \
    "detailed cputype null inherit delay control no-merge hybrid-merge scale json-output csv "    \
    "output append clobber log-fd pmu-filter affinity no-affinity bpf-counters"

#define CHOICE_OPTIONS "event detailed metrics topdown td-level transaction smi-cost"
/* A port's counters know nothing of CPUs, threads or privilege. */
#define NOT_FOR_PORTS                                                                            \
    "null pfm-events probe filter exclude-perf group all-user all-kernel cputype pmu-filter "    \
    "cgroup "                                                                                    \
    "for-each-cgroup cpu pid tid uid no-aggr per-core per-cache per-cluster per-die per-socket " \
    "per-node per-thread"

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

static bool parse_topdown_level(void *level, const char *text, GError **error)
{
    if (!option_number(level, text, error))
        return false;
    *(u64 *)level = *(u64 *)level ?: DEEPEST_TOPDOWN_LEVEL;
    return true;
}

static bool parse_ports(void *ports, const char *text, G_GNUC_UNUSED GError **error)
{
    *(const char **)ports = g_strcmp0(text, "default") == 0 ? NULL : text;
    return true;
}

#define TPEBS_ADVICE                                                                            \
    "stat takes no samples (for retire latencies, use 'perch record -W -e EVENT:p' and 'perch " \
    "script -F retire_lat')"

#define AT(member) offsetof(StatSettings, member)

const Option stat_options[] = {
    /* In record and top, -g asks for call chains. */
    {'g', "group", NULL, "put all the events in one group", AT(choice.selection.groups_all),
     option_flag},
    {.offset = AT(choice.selection), .include = selection_options},
    {'d', "detailed", NULL, "add cache events; repeat it for more", AT(choice.detail),
     option_repeated},
    {'M', "metrics", "LIST", "work out these metrics, or groups of them", AT(choice.metrics.names),
     option_list, .complete = complete_metrics},
    {0, "topdown", NULL, "work out the vendor's top-down metrics", AT(choice.metrics.topdown_level),
     parse_topdown},
    {0, "td-level", "N", "to this level, or with 0 the deepest (default: 1)",
     AT(choice.metrics.topdown_level), parse_topdown_level},
    {'T', "transaction", NULL, "work out the metrics of memory transactions",
     AT(choice.metrics.of_transactions), option_flag},
    {0, "smi-cost", NULL, "work out the share of system management interrupts",
     AT(choice.metrics.of_smis), option_flag},
    {0, "iostat", "[PORTS]", "measure the traffic of all PCIe root ports, or of these; or =list",
     AT(ports), parse_ports},
    {0, "metric-no-group", NULL, "do not group a metric's events", AT(choice.metrics.avoids_groups),
     option_flag},
    {0, "metric-no-merge", NULL, "do not share events between metrics",
     AT(choice.metrics.avoids_sharing), option_flag},
    NO_EFFECT("metric-no-threshold", NULL, "perch applies no thresholds"),
    {0, "cputype", "KIND", "use only one kind of core, such as core or atom", AT(choice.core_kind),
     option_text},
    {0, "pmu-filter", "PMU", "of the PMUs that have an event, use only those that match",
     AT(choice.pmus), option_text},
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
    VERBOSE_OPTION("show what the kernel is asked for"),
    NO_EFFECT("affinity", NULL, "perch does not pin itself"),
    NO_EFFECT("no-affinity", NULL, "perch does not pin itself"),
    NO_EFFECT("bpf-counters", NULL, "perch counts the same events with counters of its own"),
    NO_EFFECT("bpf-attr-map", "FILE", "perch shares no counters through BPF"),
    REFUSED('b', "bpf-prog", "IDS",
            "it takes BPF programs attached to the one that is measured (use 'bpftool prog "
            "profile', or 'perch record -a', which names BPF programs)"),
    REFUSED(0, "record-tpebs", NULL, TPEBS_ADVICE),
    REFUSED(0, "tpebs-mode", "MODE", TPEBS_ADVICE),
    OPTIONS_END,
};

bool stat_options_check(Invocation *invocation, const StatSettings *settings, GError **error)
{
    const TargetOptions *target = &settings->measuring.target;
    const Split split = settings->output.aggregation.split;
    const bool has_threads = target->pids || target->tids || target->user;
    const bool has_cpus = !has_threads && (target->all_cpus || target->cpus || !*invocation->words);
    if (!invocation_excludes(invocation, "iostat", CHOICE_OPTIONS " " NOT_FOR_PORTS, error))
        return false;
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
    if (settings->stores && split == SPLIT_PORT)
        return fail(error, ERROR_INVALID, "'stat record' cannot store --iostat's ports");
    return invocation_excludes(invocation, "null", CHOICE_OPTIONS, error) &&
           invocation_excludes(invocation, "for-each-cgroup", "cgroup pid tid uid", error);
}

/* After "record", -o names the recording. */
bool stat_options_parse_record(Invocation *invocation, StatSettings *settings, GError **error)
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
bool stat_options_parse_compared(Invocation *invocation, StatSettings *settings, GError **error)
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
