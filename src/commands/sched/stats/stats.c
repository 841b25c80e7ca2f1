#include "commands/sched/stats/stats.h"

#include "base/text.h"
#include "cli/shared_options/format_options.h"
#include "commands/sched/cpu_option.h"
#include "commands/sched/stats/schedstat.h"
#include "commands/sched/stats/snapshots.h"
#include "commands/sched/stats/stats_file.h"
#include "commands/sched/stats/stats_text.h"

typedef struct {
    InputSettings input;
    const char *output;
    GArray *cpus;
    TableFormat format;
    bool explains;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option cpu_options[] = {
    {'C', "cpu", "LIST", "only these CPUs", AT(cpus), option_cpus},
    OPTIONS_END,
};

static const Option table_options[] = {
    {.include = cpu_options},
    {'v', "verbose", NULL, "say what each counter means, in place of its name", AT(explains),
     option_flag},
    {.offset = AT(format), .include = format_options},
    OPTIONS_END,
};

static const Option record_options[] = {
    {'o', "output", "FILE", "the recording (default: perf.data)", AT(output), option_text},
    {.include = clobber_options},
    {.include = cpu_options},
    OPTIONS_END,
};

static const Option report_options[] = {
    {'i', "input", "FILE", "the recording (default: perf.data)", AT(input.session.path),
     option_text},
    {.offset = AT(input), .include = force_options},
    {.include = table_options},
    OPTIONS_END,
};

static const Option diff_options[] = {
    {.offset = AT(input), .include = force_options},
    {.include = table_options},
    OPTIONS_END,
};

const Option sched_stats_options[] = {
    {.include = report_options},
    {.include = record_options},
    OPTIONS_END,
};

/* Options can come before the subcommand's name, so some that were given may be another's. */
static bool check_options(Invocation *invocation, const char *others, GError **error)
{
    FOR_EACH_POINTER(char, name, invocation->given)
        if (text_list_has(others, " ", name) || str_equal(name, "dump-raw-trace"))
            return fail_usage(invocation, error, "--%s is not for 'perch %s'", name,
                              invocation->command->name);
    return format_options_check(invocation, "verbose", "", error);
}

static bool show(Invocation *invocation, const GArray *first, const GArray *second)
{
    const Settings *settings = invocation->settings;
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.format = settings->format,
                          .out = out,
                          .terminal = &invocation->terminal,
                          .json_style = JSON_STYLE_COMPACT,
                          .keeps_all_digits = true};
    table_output_open_object(&output, NULL);
    stats_write(first, second, settings->explains || invocation->verbosity, &output);
    table_output_close_object(&output);
    terminal_write(&invocation->terminal, out);
    return true;
}

static GArray *measure(Invocation *invocation, GError **error)
{
    invocation->is_measuring = true;
    return snapshots_take(invocation->words, invocation_notifier(invocation), &invocation->status,
                          error);
}

static GArray *read_growth(const Settings *settings, const char *path, GError **error)
{
    g_autoptr(GArray) snapshots =
        stats_file_read(path, settings->input.session.naming.force, error);
    GArray *growth = snapshots ? schedstat_growth(snapshots, settings->cpus, error) : NULL;
    if (snapshots && !growth)
        g_prefix_error(error, "%s: ", path);
    return growth;
}

static bool check_cpus_are_online(const GArray *cpus, GError **error)
{
    g_autoptr(GArray) online = cpus ? cpu_list_online(error) : NULL;
    for (guint i = 0; online && i < cpus->len; i++)
        if (!sorted_ints_have(online, g_array_index(cpus, int, i)))
            return fail(error, ERROR_INVALID, "CPU %d is not online", g_array_index(cpus, int, i));
    return !cpus || online;
}

static bool record(Invocation *invocation, Destination *destination, GError **error)
{
    const Settings *settings = invocation->settings;
    const char *path = settings->output ?: "perf.data";
    if (!check_cpus_are_online(settings->cpus, error) ||
        !destination_create(destination, path, invocation_output_flags(invocation), error))
        return false;
    if (destination->form == FORM_PIPE)
        return fail(error, ERROR_UNSUPPORTED,
                    "scheduler statistics cannot go through a pipe (give -o a file, or leave out "
                    "'record' to see them at once)");
    g_autoptr(GArray) snapshots = measure(invocation, error);
    if (!snapshots ||
        !stats_file_write(destination, snapshots, settings->cpus, invocation->command_line, error))
        return false;
    invocation_notifier(invocation)("wrote the scheduler's statistics to %s", path);
    return true;
}

static bool run_record(Invocation *invocation, GError **error)
{
    Destination destination = {0};
    const bool is_recorded = invocation_parse(invocation, invocation->settings, error) &&
                             check_options(invocation, "input force verbose csv json", error) &&
                             record(invocation, &destination, error);
    output_file_clear(&destination.file);
    return is_recorded;
}

static bool run_report(Invocation *invocation, GError **error)
{
    Settings *settings = invocation->settings;
    if (!invocation_parse(invocation, settings, error) ||
        !check_options(invocation, "output clobber", error))
        return false;
    g_autoptr(GArray) growth =
        read_growth(settings, settings->input.session.path ?: "perf.data", error);
    return growth && show(invocation, growth, NULL);
}

static bool run_diff(Invocation *invocation, GError **error)
{
    Settings *settings = invocation->settings;
    if (!invocation_parse(invocation, settings, error) ||
        !check_options(invocation, "input output clobber", error) ||
        !invocation_limit_operands(invocation, 2, error))
        return false;
    char *const *paths = invocation->words;
    const guint count = g_strv_length(invocation->words);
    g_autoptr(GArray) first = read_growth(settings, count == 2 ? paths[0] : "perf.data.old", error);
    g_autoptr(GArray) second =
        first ? read_growth(settings, count ? paths[count - 1] : "perf.data", error) : NULL;
    return second && show(invocation, first, second);
}

static bool run_live(Invocation *invocation, GError **error)
{
    const Settings *settings = invocation->settings;
    if (!check_options(invocation, "input force output clobber", error) ||
        !check_cpus_are_online(settings->cpus, error))
        return false;
    g_autoptr(GArray) snapshots = measure(invocation, error);
    g_autoptr(GArray) growth =
        snapshots ? schedstat_growth(snapshots, settings->cpus, error) : NULL;
    return growth && show(invocation, growth, NULL);
}

const Command *const sched_stats_subcommands[] = {
    &(const Command){"sched stats record", WORKLOAD_OPERANDS,
                     "Store the counters from before and after a command", record_options,
                     .runs_a_command = true, .run = run_record},
    &(const Command){"sched stats report", NULL, "Show how they grew in a recording",
                     report_options, .run = run_report},
    &(const Command){"sched stats diff", "[[BEFORE] AFTER]",
                     "Compare two recordings (default: perf.data.old and perf.data)", diff_options,
                     .run = run_diff},
    NULL,
};

/* Any word but a subcommand's whole name starts a workload. */
static bool run_chosen(Invocation *invocation, GError **error)
{
    for (const Command *const *each = sched_stats_subcommands; *each; each++) {
        if (g_strcmp0(*invocation->words, command_word(*each)) == 0) {
            invocation->command = *each;
            return (*each)->run(invocation, error);
        }
    }
    return run_live(invocation, error);
}

bool sched_stats_run(Invocation *invocation, const InputSettings *input, GError **error)
{
    Settings settings = {.input = *input};
    invocation->settings = &settings;
    const bool is_done =
        invocation_parse(invocation, &settings, error) && run_chosen(invocation, error);
    invocation->settings = NULL;
    g_clear_pointer(&settings.cpus, g_array_unref);
    return is_done;
}
