#include "cli/shared_options/measuring.h"
#include "cli/shared_options/sampling_options.h"
#include "commands/record/record.h"
#include "commands/report/report_answers.h"

#include <sys/stat.h>

#define AT(member) offsetof(RecordSettings, record.member)

static const Option options[] = {
    {'p', "pid", "LIST", "measure these running processes", AT(measurement.target.pids),
     option_text},
    {0, "descendants", NULL, "with -p, their children too (default; or --no-descendants)",
     AT(measurement.target.has_descendants), option_flag},
    {'a', "all-cpus", NULL, "measure the whole system", AT(measurement.target.all_cpus),
     option_flag},
    {.offset = AT(sampling), .include = frequency_options},
    {.offset = AT(sampling), .include = call_graph_options},
    {.offset = AT(measurement), .include = timing_options},
    {.offset = AT(ring_size), .include = ring_options},
    {'o', "output", "FILE", "keep the recording in FILE (default: perf.data)", AT(path),
     option_text},
    {.include = clobber_options},
    OPTIONS_END,
};

static bool check_options(Invocation *invocation, RecordOptions *record, GError **error)
{
    TargetOptions *target = &record->measurement.target;
    struct stat status;
    if (!*invocation->words && !target->pids && !target->all_cpus)
        return fail_usage(invocation, error, "name a command to run, or give -p PID");
    if (str_equal(record->path, "-") ||
        (stat(record->path, &status) == 0 && !S_ISREG(status.st_mode)))
        return fail_usage(invocation, error, "-o: the summary needs a file to read back");
    if (!invocation_has_any(invocation, "descendants"))
        target->has_descendants = target->pids;
    return true;
}

/* The program's output may be wanted by itself, or be thrown away, so this goes to standard error.
 */
static bool summarise(Invocation *invocation, const char *path, GError **error)
{
    ReportSettings settings = {.input = INPUT_DEFAULTS};
    settings.input.session.path = path;
    settings.input.session.usual_itrace = PROFILE_ITRACE;
    invocation->is_quiet = true; /* the summary has its own warnings */
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    if (!session || !terminal_redirect(&invocation->terminal, NULL, NULL, 0, error))
        return false;
    g_autoptr(GString) gap = g_string_new("\n");
    terminal_write(&invocation->terminal, gap);
    if (!report_summary(invocation, &settings, session, error))
        return false;
    const int status = invocation->status;
    input_finish(invocation, session);
    invocation->status = status ?: invocation->status;
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    RecordSettings settings = record_default_settings(invocation);
    settings.record.path = "perf.data";
    settings.record.sampling.off_cpu = true;
    settings.record.measurement.waits_after_interrupt = true;
    settings.leaves_notes_to_summary = true;
    signals_survive_repeat();
    const bool is_recorded = invocation_parse(invocation, &settings, error) &&
                             check_options(invocation, &settings.record, error) &&
                             record_run_parsed(invocation, &settings, &(RecordPreset){0}, error);
    measuring_clear(&settings.selection);
    return is_recorded && summarise(invocation, settings.record.path, error);
}

static const Example examples[] = {
    {"run ./program", "why it is slow, in one screen", .in_overview = true},
    {"run -p 1234 sleep 10", "a running server and its workers, for ten seconds"},
    {0},
};

const Command command_run = {
    .name = "run",
    .operands = WORKLOAD_OPERANDS,
    .summary = "Record a command, running and waiting, and say why it is slow",
    .options = options,
    .runs_a_command = true,
    .run = run,
    .examples = examples,
};
