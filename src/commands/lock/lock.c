#include "base/text.h"
#include "cli/live_session.h"
#include "cli/result_file.h"
#include "cli/shared_options/format_options.h"
#include "cli/shared_options/histogram_options.h"
#include "cli/shared_options/measuring.h"
#include "commands/lock/lock_text.h"
#include "commands/lock/lock_types.h"
#include "commands/record/record.h"
#include "commands/script/script.h"

#define LOCK_TABLE                                                                   \
    "# output: | +(Name +)?(acquired|contended|(avg|total|max|min) wait)\\b"         \
    "| Thread ID: comm\\n|Address of instance: |\\{\\s*\"lost_samples\": ?\\d+,\\s*" \
    "\"untimed_waits\"|(type,stack|tid,comm|address,name,type),acquired,"            \
    "|tid,comm\\r\\n|address,name\\r\\n0x|\\{\\s*\"(threads|locks)\": "              \
    "\\[\\s*(\\]|\\{\\s*\"(tid|address)\")"

static const OutputKind kind_locks = {.name = "an output of perch lock", .start = LOCK_TABLE};

/* Without a heading, there is only the shape of a row to go by. */
static const OutputKind kind_lock_rows = {
    .name = "an output of perch lock",
    .start = LOCK_TABLE "|(.{20,} )?(?=[ \\d]{10}[ \\n]|[ \\d.]{9} [num]?[smh]) +\\d"
                        "|\\d+(?<separator>[^\\w\\n]+ )(\\d+\\k<separator>)*\\S+\\k<separator>"};

enum { USUAL_FRAMES = 8 };

typedef struct {
    Invocation *invocation;
    InputSettings input;
    MeasurementOptions measurement;
    ContentionOptions contention;
    LockLayout layout;
    TableOutput table; /* the format and the separator */
    const char *output;
    ResultFile result;
    unsigned verbosity;
    bool by_thread, by_lock, by_name, is_live;
} Settings;

static const char *const tracepoints[] = {"lock:contention_begin|lock:lock_contended",
                                          "lock:contention_end|lock:lock_acquired", NULL};

static bool parse_figures(void *target, const char *text, GError **error)
{
    return key_list_parse(target, text, lock_figure_names, error);
}

#define AT(member) offsetof(Settings, member)

static const Option common_options[] = {
    {.offset = AT(input), .include = file_options},
    {0, "output", "FILE", "write the table to FILE", AT(output), option_text},
    {.include = clobber_options},
    {'q', "quiet", NULL, "print only the rows, and warn only of damage", AT(input.is_quiet),
     option_flag},
    {'v', "verbose", NULL, "tell callers apart by their stacks, and show the stacks", AT(verbosity),
     option_repeated},
    {0, "vmlinux", "FILE", "take the kernel's symbols from this image",
     AT(input.session.naming.vmlinux), option_existing_path},
    {0, "kallsyms", "FILE", "take the kernel's symbols from this list",
     AT(input.session.naming.kallsyms), option_existing_path},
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
    NO_EFFECT("map-nr-entries", "N", "perch's tables grow"),
    OPTIONS_END,
};

static const Option info_options[] = {
    {.include = common_options},
    {'t', "threads", NULL, "list only the threads", AT(by_thread), option_flag},
    {'m', "map", NULL, "list only the locks", AT(by_lock), option_flag},
    {.offset = AT(table.format), .include = format_options},
    OPTIONS_END,
};

static bool write_table(void *context, Session *session, GError **error)
{
    Settings *settings = context;
    Terminal *terminal = &settings->invocation->terminal;
    g_auto(Filter) filter = {0};
    if (!filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    g_auto(Contention) contention;
    if (!contention_read(&contention, session, &filter, &settings->contention, error))
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    settings->table.out = out;
    settings->layout.omits_heading = settings->input.is_quiet;
    if (settings->layout.figures.count)
        lock_table_write(&contention, &settings->layout, &settings->table);
    else
        lock_list_write(&contention, &settings->table);
    terminal_write(settings->result.terminal, out);
    const u64 untimed = contention.untimed;
    if (untimed && settings->layout.figures.count && !settings->input.is_quiet &&
        terminal_close(terminal))
        terminal_say("note: the times leave out %" PRIu64
                     " wait%s of which only one end was recorded",
                     untimed, plural(untimed));
    return true;
}

static bool open_output(Invocation *invocation, Settings *settings, GError **error)
{
    return format_options_check(invocation, "", "field-separator", error) &&
           result_file_open(&settings->result, invocation, settings->output,
                            settings->input.is_quiet ? &kind_lock_rows : &kind_locks, error);
}

static bool show_recording(Invocation *invocation, Settings *settings, GError **error)
{
    g_autoptr(Session) session = input_open(invocation, &settings->input, error);
    return session && write_table(settings, session, error) &&
           input_finish(invocation, &settings->input, session);
}

static bool show_live(Invocation *invocation, Settings *settings, GError **error)
{
    /* A wait may end on another CPU. */
    TargetOptions *target = &settings->measurement.target;
    settings->input.filter.cpus = g_steal_pointer(&target->cpus);
    target->all_cpus |= settings->input.filter.cpus && !target->pids && !target->tids;
    g_auto(EventList) events;
    event_list_init(&events);
    LiveSession live = {
        .record = {.measurement = settings->measurement,
                   .sampling = {.stacks.method = STACKS_FRAME_POINTER, .only_kernel_stacks = true}},
        .events = &events,
        .input = settings->input,
        .read = write_table,
        .context = settings};
    signals_survive_repeat();
    return measuring_complete_options(invocation, &(Selection){0}, settings->input.is_quiet,
                                      &live.record.measurement, error) &&
           live_session_add_tracepoints(&events, tracepoints, error) &&
           live_session_run(invocation, &live, error);
}

static bool run_report(Invocation *invocation, GError **error)
{
    Settings *settings = invocation->settings;
    if (!invocation_parse(invocation, settings, error) ||
        !invocation_excludes(invocation, "threads", "combine-locks", error) ||
        !open_output(invocation, settings, error))
        return false;
    settings->contention.grouping = settings->by_thread ? BY_WAITER
                                    : settings->by_name ? BY_LOCK_NAME
                                                        : BY_LOCK;
    key_list_add(&settings->contention.order, LOCK_ACQUIRED);
    if (!settings->layout.figures.count)
        for (LockFigure figure = 0; figure < LOCK_FIGURES; figure++)
            key_list_add(&settings->layout.figures, figure);
    settings->layout.is_report = true;
    return show_recording(invocation, settings, error);
}

static bool run_contention(Invocation *invocation, GError **error)
{
    Settings *settings = invocation->settings;
    ContentionOptions *options = &settings->contention;
    if (!invocation_parse(invocation, settings, error) ||
        !invocation_excludes(invocation, "threads", "lock-addr verbose max-stack stack-skip",
                             error) ||
        !invocation_excludes(invocation, "lock-addr", "verbose max-stack stack-skip", error) ||
        !invocation_excludes(invocation, "use-bpf", "input time", error) ||
        !open_output(invocation, settings, error))
        return false;
    options->grouping = settings->by_thread ? BY_WAITER : settings->by_lock ? BY_LOCK : BY_CALLER;
    options->most_frames = settings->verbosity ? options->most_frames ?: USUAL_FRAMES : 0;
    key_list_add(&options->order, LOCK_TOTAL_WAIT);
    if (!settings->layout.figures.count)
        settings->layout.figures = (KeyList){
            .keys = {LOCK_CONTENDED, LOCK_TOTAL_WAIT, LOCK_MAX_WAIT, LOCK_MEAN_WAIT}, .count = 4};
    const TargetOptions *target = &settings->measurement.target;
    if (settings->is_live)
        return show_live(invocation, settings, error);
    if (*invocation->words || target->all_cpus)
        return fail_usage(invocation, error, "a command, or -a, needs -b");
    settings->input.filter = (FilterOptions){.pids = target->pids,
                                             .tids = target->tids,
                                             .cpus = target->cpus,
                                             .time = settings->input.filter.time};
    return show_recording(invocation, settings, error);
}

static bool run_info(Invocation *invocation, GError **error)
{
    Settings *settings = invocation->settings;
    if (!invocation_parse(invocation, settings, error) || !open_output(invocation, settings, error))
        return false;
    const bool lists_both = settings->by_thread == settings->by_lock;
    if (lists_both && settings->table.format)
        return fail_usage(invocation, error, "--csv and --json hold one list (give -t or -m)");
    if (lists_both && str_equal(input_path(settings->input.session.path), "-"))
        return fail(error, ERROR_INVALID, "a pipe can be read only once (give -t or -m)");
    if (lists_both) {
        settings->contention.grouping = BY_WAITER;
        g_autoptr(Session) session = input_open(invocation, &settings->input, error);
        if (!session || !write_table(settings, session, error))
            return false;
    }
    settings->contention.grouping = lists_both || settings->by_lock ? BY_LOCK : BY_WAITER;
    return show_recording(invocation, settings, error);
}

static bool run_script(Invocation *invocation, GError **error)
{
    return script_run(invocation, &((Settings *)invocation->settings)->input, error);
}

static bool run_record(Invocation *invocation, GError **error)
{
    static const char *const words[] = {"--call-graph=fp", NULL};
    return record_run_preset(invocation,
                             &(RecordPreset){.tracepoints = tracepoints, .words = words}, error);
}

static const Command *const subcommands[] = {
    &(const Command){"lock record", WORKLOAD_OPERANDS,
                     "Record waits for the kernel's locks; it takes record's options",
                     record_options, .run = run_record},
    &(const Command){"lock report", NULL, "Show the waits for each lock", report_options,
                     .run = run_report},
    &(const Command){"lock contention", WORKLOAD_OPERANDS,
                     "Show the waits by caller, lock or thread", contention_options,
                     .runs_a_command = true, .run = run_contention},
    &(const Command){"lock info", NULL, "List the threads that waited, and the locks", info_options,
                     .run = run_info},
    &(const Command){"lock script", NULL, "Print every event; it takes script's options",
                     script_options, .run = run_script},
    NULL,
};

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.invocation = invocation, .input = INPUT_DEFAULTS};
    const bool is_done = invocation_run_subcommand(invocation, &settings, error) &&
                         result_file_finish(&settings.result, error);
    result_file_clear(&settings.result);
    g_strfreev(settings.contention.locks);
    g_strfreev(settings.contention.stack_substrings);
    return is_done;
}

static const Example examples[] = {
    {"lock record -a sleep 5", "five seconds of the whole system"},
    {"lock contention", "by the function that took the lock"},
    {"lock contention -ab sleep 5", "both at once, with no file"},
    {"lock report", "by lock"},
    {"lock info", "the threads and the locks"},
    {"lock script", "every event"},
    {0},
};

const Command command_lock = {
    .name = "lock",
    .operands = "SUBCOMMAND",
    .summary = "Record and show waits for the kernel's locks",
    .options = common_options,
    .run = run,
    .subcommands = subcommands,
    .examples = examples,
};
