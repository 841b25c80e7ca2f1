#include "cli/shared_options/format_options.h"
#include "cli/shared_options/histogram_options.h"
#include "commands/lock/lock_analysis.h"
#include "commands/lock/lock_types.h"
#include "commands/lock/owner_probes.h"
#include "commands/record/record.h"
#include "commands/script/script.h"

#define USUAL_CGROUP_ROOT "/sys/fs/cgroup"

enum { USUAL_FRAMES = 8 };

static bool parse_figures(void *target, const char *text, GError **error)
{
    return key_list_parse(target, text, lock_figure_names, error);
}

/* A cgroup is named from the root of its hierarchy, or by its folder. */
static bool parse_cgroups(void *target, const char *text, GError **error)
{
    option_words(target, text, error);
    for (char **name = *(GStrv *)target; *name; name++) {
        g_autofree char *typed = *name;
        const bool is_folder = g_str_has_prefix(typed, USUAL_CGROUP_ROOT "/");
        *name = g_canonicalize_filename(typed + (is_folder ? strlen(USUAL_CGROUP_ROOT) : 0), "/");
    }
    return **(GStrv *)target || fail(error, ERROR_INVALID, "name a cgroup");
}

#define AT(member) offsetof(LockSettings, member)

static const Option common_options[] = {
    {.offset = AT(input), .include = file_options},
    {0, "output", "FILE", "write the table to FILE", AT(output), option_text},
    {.include = clobber_options},
    QUIET_OPTION("print only the rows, and warn only of damage"),
    VERBOSE_OPTION("tell callers apart by their stacks, and show the stacks"),
    {'D', "dump-raw-trace", NULL, "show every record, in hexadecimal and decoded", AT(input.dumps),
     option_flag},
    {0, "vmlinux", "FILE", "take the kernel's symbols from this image",
     AT(input.session.naming.vmlinux), option_existing_path},
    {0, "kallsyms", "FILE", "take the kernel's symbols from this list",
     AT(input.session.naming.kallsyms), option_existing_path},
    OPTIONS_END,
};

static const Option family_options[] = {
    {.include = common_options},
    {0, "lock-owner", NULL, "before 'record': also record who holds each lock", AT(by_owner),
     option_flag},
    OPTIONS_END,
};

static const Option lock_table_options[] = {
    {.include = common_options},
    {'k', "key", "KEYS", "order by acquired, contended, avg_wait, wait_total, wait_max or wait_min",
     AT(contention.order), parse_figures},
    {'F', "field", "KEYS", "show only these figures, named as for --key", AT(layout.figures),
     parse_figures},
    {'t', "threads", NULL, "a row for each thread", AT(by_thread), option_flag},
    {'E', "entries", "N", "show only N rows", AT(layout.most_rows), option_count},
    {.offset = AT(input), .include = event_time_options},
    {.offset = AT(table.format), .include = format_options},
    OPTIONS_END,
};

static const Option report_options[] = {
    {.include = lock_table_options},
    {'c', "combine-locks", NULL, "one row for all the locks of a name", AT(by_name), option_flag},
    OPTIONS_END,
};

static const Option contention_options[] = {
    {.include = lock_table_options},
    {'l', "lock-addr", NULL, "a row for each lock", AT(by_lock), option_flag},
    {'o', "lock-owner", NULL, "a row for each thread that held the mutex or rwsem", AT(by_owner),
     option_flag},
    {0, "lock-cgroup", NULL, "a row for each cgroup", AT(by_cgroup), option_flag},
    {'G', "cgroup-filter", "LIST", "only waits in these cgroups, or below them",
     AT(contention.cgroups), parse_cgroups},
    {'Y', "type-filter", "LIST", "only such locks, as in mutex,rwsem:W", AT(contention.types),
     lock_types_parse},
    {'L', "lock-filter", "LIST", "only the locks of these addresses or names", AT(contention.locks),
     option_words},
    {'S', "callstack-filter", "LIST", "only waits under a function whose name has one of these",
     AT(contention.stack_substrings), option_words},
    {0, "max-stack", "N", "with -v, N frames (default: 8)", AT(contention.most_frames),
     option_count},
    {0, "stack-skip", "N", "go N frames past the first caller", AT(contention.skipped_frames),
     option_number},
    {'x', "field-separator", "TEXT", "put this between columns, and give times in nanoseconds",
     AT(table.separator), option_separator},
    {'b', "use-bpf", NULL, "measure now, and read no file (perch uses the tracepoints)",
     AT(is_live), option_flag},
    {'a', "all-cpus", NULL, "with -b, the whole system (default, with no command)",
     AT(measurement.target.all_cpus), option_flag},
    {'C', "cpu", "LIST", "only these CPUs", AT(measurement.target.cpus), option_text},
    {'p', "pid", "LIST", "only these processes", AT(measurement.target.pids), option_text},
    {0, "tid", "LIST", "only these threads", AT(measurement.target.tids), option_text},
    {'M', "map-nr-entries", "N", "no effect: perch's tables grow", 0, option_without_effect},
    REFUSED('J', "inject-delay", "TIME@LOCK",
            "perch only watches, as stalling the holder of a kernel lock can hang the machine (-o "
            "shows who holds one)"),
    OPTIONS_END,
};

static const Option info_options[] = {
    {.include = common_options},
    {'t', "threads", NULL, "list only the threads", AT(by_thread), option_flag},
    {'m', "map", NULL, "list only the locks", AT(by_lock), option_flag},
    {.offset = AT(table.format), .include = format_options},
    OPTIONS_END,
};

static bool check_no_owners(const LockSettings *settings, GError **error)
{
    return !settings->by_owner ||
           fail_usage(settings->invocation, error, "--lock-owner is for record and contention");
}

static bool run_report(Invocation *invocation, GError **error)
{
    LockSettings *settings = invocation->settings;
    if (!invocation_parse(invocation, settings, error) ||
        !invocation_excludes(invocation, "threads", "combine-locks", error) ||
        !check_no_owners(settings, error) || !lock_open_output(settings, error))
        return false;
    settings->contention.grouping = settings->by_thread ? BY_WAITER
                                    : settings->by_name ? BY_LOCK_NAME
                                                        : BY_LOCK;
    key_list_add(&settings->contention.order, LOCK_ACQUIRED);
    if (!settings->layout.figures.count)
        for (LockFigure figure = 0; figure < LOCK_FIGURES; figure++)
            key_list_add(&settings->layout.figures, figure);
    settings->layout.is_report = true;
    return lock_show_recording(settings, error);
}

static bool choose_grouping(Invocation *invocation, LockSettings *settings, GError **error)
{
    ContentionOptions *options = &settings->contention;
    options->grouping = settings->by_owner    ? BY_OWNER
                        : settings->by_cgroup ? BY_CGROUP
                        : settings->by_thread ? BY_WAITER
                        : settings->by_lock   ? BY_LOCK
                                              : BY_CALLER;
    const bool shows_stacks = invocation->verbosity && options->grouping == BY_CALLER;
    options->most_frames = shows_stacks ? options->most_frames ?: USUAL_FRAMES : 0;
    if (settings->by_owner && invocation->verbosity)
        return fail_usage(invocation, error,
                          "a probe cannot take an owner's stack (find its thread without -v, and "
                          "then use 'perch record -g --off-cpu -t TID')");
    return invocation_excludes(invocation, "threads", "lock-addr lock-cgroup max-stack stack-skip",
                               error) &&
           invocation_excludes(invocation, "lock-addr",
                               "lock-owner lock-cgroup max-stack stack-skip", error) &&
           invocation_excludes(invocation, "lock-owner", "lock-cgroup max-stack stack-skip",
                               error) &&
           invocation_excludes(invocation, "lock-cgroup", "max-stack stack-skip", error);
}

static bool run_contention(Invocation *invocation, GError **error)
{
    LockSettings *settings = invocation->settings;
    ContentionOptions *options = &settings->contention;
    if (!invocation_parse(invocation, settings, error) ||
        !choose_grouping(invocation, settings, error) ||
        !invocation_excludes(invocation, "use-bpf", "input time", error) ||
        !lock_open_output(settings, error))
        return false;
    settings->copies_to_error_file = !settings->output && !settings->table.format;
    key_list_add(&options->order, LOCK_TOTAL_WAIT);
    if (!settings->layout.figures.count)
        settings->layout.figures = (KeyList){
            .keys = {LOCK_CONTENDED, LOCK_TOTAL_WAIT, LOCK_MAX_WAIT, LOCK_MEAN_WAIT}, .count = 4};
    const TargetOptions *target = &settings->measurement.target;
    if (settings->is_live)
        return lock_show_live(settings, error);
    if (*invocation->words || target->all_cpus)
        return fail_usage(invocation, error, "a command, or -a, needs -b");
    settings->input.filter = (FilterOptions){.pids = target->pids,
                                             .tids = target->tids,
                                             .cpus = target->cpus,
                                             .time = settings->input.filter.time};
    return lock_show_recording(settings, error);
}

static bool run_info(Invocation *invocation, GError **error)
{
    LockSettings *settings = invocation->settings;
    if (!invocation_parse(invocation, settings, error) || !check_no_owners(settings, error) ||
        !lock_open_output(settings, error))
        return false;
    const bool lists_both = settings->by_thread == settings->by_lock;
    if (lists_both && settings->table.format)
        return fail_usage(invocation, error, "--csv and --json hold one list (give -t or -m)");
    if (lists_both && str_equal(input_path(settings->input.session.path), "-"))
        return fail(error, ERROR_INVALID, "a pipe can be read only once (give -t or -m)");
    if (lists_both && !settings->input.dumps) {
        settings->contention.grouping = BY_WAITER;
        g_autoptr(Session) session = input_open(invocation, &settings->input, error);
        if (!session || !lock_write_table(settings, session, error))
            return false;
    }
    settings->contention.grouping = lists_both || settings->by_lock ? BY_LOCK : BY_WAITER;
    return lock_show_recording(settings, error);
}

static bool run_script(Invocation *invocation, GError **error)
{
    LockSettings *settings = invocation->settings;
    return check_no_owners(settings, error) && script_run(invocation, &settings->input, error);
}

static bool add_owner_events(G_GNUC_UNUSED const void *context, Selection *selection,
                             RecordOptions *record, GError **error)
{
    return owner_probes_select(selection, record->measurement.warn, error);
}

static bool run_record(Invocation *invocation, GError **error)
{
    const LockSettings *settings = invocation->settings;
    static const char *const words[] = {"--call-graph=fp", NULL};
    return record_run_preset(
        invocation,
        &(RecordPreset){.tracepoints = lock_tracepoints,
                        .words = words,
                        .add_events = settings->by_owner ? add_owner_events : NULL,
                        .earlier_options = "lock-owner"},
        error);
}

static const Command *const subcommands[] = {
    &(const Command){"lock record", WORKLOAD_OPERANDS,
                     "Record waits for the kernel's locks; it takes record's options",
                     record_options, .run = run_record},
    &(const Command){"lock report", NULL, "Show the waits for each lock", report_options,
                     .run = run_report},
    &(const Command){"lock contention", WORKLOAD_OPERANDS,
                     "Show the waits by caller, lock, thread, owner or cgroup", contention_options,
                     .runs_a_command = true, .run = run_contention},
    &(const Command){"lock info", NULL, "List the threads that waited, and the locks", info_options,
                     .run = run_info},
    &(const Command){"lock script", NULL, "Print every event; it takes script's options",
                     script_options, .run = run_script},
    NULL,
};

static bool run(Invocation *invocation, GError **error)
{
    LockSettings settings = {.invocation = invocation, .input = INPUT_DEFAULTS};
    const bool is_done = invocation_run_subcommand(invocation, &settings, error) &&
                         result_file_finish(&settings.result, error);
    result_file_clear(&settings.result);
    g_strfreev(settings.contention.locks);
    g_strfreev(settings.contention.cgroups);
    g_strfreev(settings.contention.stack_substrings);
    return is_done;
}

static const Example examples[] = {
    {"lock record -a sleep 5", "five seconds of the whole system"},
    {"lock contention", "by the function that took the lock"},
    {"lock contention -ab sleep 5", "both at once, with no file"},
    {"lock report", "by lock"},
    {"lock contention -abo sleep 5", "by the thread that held the lock"},
    {"lock info", "the threads and the locks"},
    {"lock script", "every event"},
    {0},
};

const Command command_lock = {
    .name = "lock",
    .operands = "SUBCOMMAND",
    .summary = "Record and show waits for the kernel's locks",
    .options = family_options,
    .run = run,
    .subcommands = subcommands,
    .examples = examples,
};
