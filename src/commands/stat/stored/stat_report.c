#include "commands/stat/stored/stat_report.h"

#include "cli/shared_options/input.h"
#include "commands/stat/cpu_domains.h"
#include "commands/stat/stored/counts_file.h"

typedef struct {
    InputSettings input;
    StatOutput output;
    StatConfig config;
    const GPtrArray *words; /* the command line that made the file */
    const Header *header;
    GArray *places, *domains;
    bool has_begun;
} Settings;

static const Option options[] = {
    {.offset = offsetof(Settings, input), .include = file_options},
    {.offset = offsetof(Settings, output), .include = stat_output_options},
    OPTIONS_END,
};

static const Command command_stat_report = {
    .name = "stat report",
    .summary = "Show the counts that 'perch stat record' stored",
    .options = options,
};

static Split recorded_split(Settings *settings)
{
    static const Split stored[] = {[STORED_BY_CPU] = SPLIT_CPU,
                                   [STORED_AS_ONE] = SPLIT_NONE,
                                   [STORED_BY_SOCKET] = SPLIT_SOCKET,
                                   [STORED_BY_DIE] = SPLIT_DIE};
    /* Versions of perf store the other modes under different numbers, so go by the command line. */
    for (char **word = (char **)settings->words->pdata; *word && !str_equal(*word, "--"); word++)
        if (stat_output_take_split(&settings->output, *word))
            return settings->output.aggregation.split;
    const u64 number = settings->config.of[STAT_CONFIG_SPLIT];
    return number < G_N_ELEMENTS(stored) ? stored[number] : SPLIT_NONE;
}

static const char *why_not_split(Settings *settings, const CountSet *counts)
{
    const Split split = settings->output.aggregation.split;
    if (split == SPLIT_THREAD)
        return counts->threads->len ? NULL : "it counted whole CPUs, not threads";
    if (split != SPLIT_NONE && counts->threads->len)
        return "it counted threads, not whole CPUs";
    if (split > SPLIT_CPU && !settings->places->len)
        return "it does not say where its CPUs are";
    if (split == SPLIT_NODE && !nodes_read(settings->header, settings->places))
        return "it does not describe its NUMA nodes";
    if (split == SPLIT_CLUSTER &&
        !(settings->domains = counts_read_clusters(settings->header))->len)
        return "it does not describe its clusters (on x86, --per-cache=L2 has the same rows)";
    return NULL;
}

static bool prepare_split(Settings *settings, const CountSet *counts, GError **error)
{
    AggregationOptions *aggregation = &settings->output.aggregation;
    const char *reason = why_not_split(settings, counts);
    if (reason)
        return fail(error, ERROR_UNSUPPORTED, "the recording cannot be split that way: %s", reason);
    if (aggregation->split == SPLIT_CACHE)
        settings->domains =
            cache_domains_read(settings->header, settings->places, aggregation->cache_level, error);
    aggregation->domains = settings->domains;
    return aggregation->split != SPLIT_CACHE || settings->domains;
}

static bool begin(Settings *settings, const CountSet *counts, GError **error)
{
    AggregationOptions *aggregation = &settings->output.aggregation;
    if (!aggregation->split) {
        aggregation->split = recorded_split(settings);
        if (!prepare_split(settings, counts, NULL))
            aggregation->split = SPLIT_NONE;
    } else if (!prepare_split(settings, counts, error)) {
        return false;
    }
    aggregation->scales =
        choice_or(settings->output.scales, settings->config.of[STAT_CONFIG_SCALES]);
    settings->output.by_interval = !counts->is_last;
    settings->has_begun = true;
    return true;
}

static bool show(void *context, const CountSet *counts, GError **error)
{
    Settings *settings = context;
    return (settings->has_begun || begin(settings, counts, error)) &&
           stat_output_add(&settings->output, counts, error) &&
           stat_output_finish(&settings->output, error);
}

static bool report(Invocation *invocation, Settings *settings, GError **error)
{
    const SessionOptions *input = &settings->input.session;
    const char *path = input_path(input->path);
    g_autoptr(Reader) reader = reader_open(path, input->naming.force, error);
    if (!reader || !stat_output_open(invocation, &settings->output, error))
        return false;
    g_autoptr(GPtrArray) words = header_command_line(reader_header(reader));
    g_autoptr(GArray) places = topology_read(reader_header(reader));
    g_autofree char *command = g_strjoinv(" ", (char **)words->pdata);
    g_autofree char *subject = g_strdup_printf("'%s'", str_equal(path, "-") ? "pipe" : command);
    g_autoptr(GPtrArray) no_metrics = g_ptr_array_new();
    settings->header = reader_header(reader);
    settings->places = places;
    settings->words = words;
    settings->output.metrics = no_metrics;
    settings->output.aggregation.places = places;
    settings->output.subject = subject;
    return counts_read(reader, &settings->config, show, settings, error);
}

bool stat_report_run(Invocation *invocation, StatOutput *output, GError **error)
{
    Settings settings = {.output = *output};
    invocation->command = &command_stat_report;
    bool is_shown =
        invocation_parse(invocation, &settings, error) && report(invocation, &settings, error);
    g_clear_pointer(&settings.domains, g_array_unref);
    *output = settings.output;
    return is_shown;
}
