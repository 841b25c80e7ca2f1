#include "cli/live_session.h"
#include "cli/shared_options/format_options.h"
#include "cli/shared_options/measuring.h"
#include "cli/shared_options/sampling_options.h"
#include "commands/commands.h"
#include "commands/kvm/vm_exit_text.h"
#include "commands/record/record.h"

typedef struct {
    Invocation *invocation;
    Choice host, guest;
    GuestOptions guests;
    const char *output;
    InputSettings input;
    RecordOptions record;
    ExitOptions exits;
    u64 refresh_seconds;
    TableFormat format;
} Settings;

static const char *const tracepoints[] = {"kvm:kvm_exit", "kvm:kvm_entry", "kvm:kvm_mmio",
                                          "kvm:kvm_pio", NULL};

static bool parse_grouping(void *target, const char *text, GError **error)
{
    KeyList list = {0};
    if (!key_list_parse(&list, text, exit_grouping_names, error))
        return false;
    *(ExitGrouping *)target = list.keys[0];
    return list.count == 1 || fail(error, ERROR_INVALID, "give one of vmexit, mmio and ioport");
}

static bool parse_order(void *target, const char *text, GError **error)
{
    return key_list_parse(target, text, exit_key_names, error);
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {0, "guest", NULL, "samples of guests (default; or --no-guest)", AT(guest), option_choice},
    {0, "host", NULL, "samples of the host too", AT(host), option_choice},
    {.offset = AT(guests.naming), .include = guest_naming_options},
    {'i', "input", "FILE", "the recording to read (default: perf.data.guest, .kvm or .host)",
     AT(input.session.path), option_text},
    {'o', "output", "FILE", "the recording to write (default: the same)", AT(output), option_text},
    OPTIONS_END,
};

static const Option exit_options[] = {
    {0, "event", "KIND", "count by vmexit (default), mmio or ioport", AT(exits.grouping),
     parse_grouping},
    {0, "vcpu", "N", "only this virtual CPU", AT(exits.vcpu), option_number},
    {'k', "key", "KEYS", "order by sample, time, percent_time, max_t or min_t", AT(exits.order),
     parse_order},
    {0, "duration", "USECS", "also list each exit that takes longer, unless the guest is idle",
     AT(exits.slow_us), option_number},
    {.offset = AT(format), .include = format_options},
    NO_EFFECT("stdio", NULL, "it is always text"),
    OPTIONS_END,
};

static const Option report_options[] = {
    {.include = exit_options},
    {'p', "pid", "LIST", "only these processes", AT(input.filter.pids), option_text},
    {.offset = AT(input), .include = event_time_options},
    {.offset = AT(input), .include = file_options},
    OPTIONS_END,
};

static const Option live_options[] = {
    {.include = exit_options},
    {'p', "pid", "LIST", "measure these running processes", AT(record.measurement.target.pids),
     option_text},
    {'a', "all-cpus", NULL, "measure the whole system (default, with no command)",
     AT(record.measurement.target.all_cpus), option_flag},
    {'d', "display", "SECONDS", "the time between tables (default: 1)", AT(refresh_seconds),
     option_count},
    {.offset = AT(record.ring_size), .include = ring_options},
    NO_EFFECT("proc-map-timeout", "MS", "perch reads every mapping"),
    OPTIONS_END,
};

static bool resolve_host_and_guest(Invocation *invocation, GError **error)
{
    Settings *settings = invocation->settings;
    GuestOptions *guests = &settings->guests;
    guests->hides_host = !choice_or(settings->host, false);
    guests->hides_guests = !choice_or(settings->guest, true);
    const char *default_path = guests->hides_host     ? "perf.data.guest"
                               : guests->hides_guests ? "perf.data.host"
                                                      : "perf.data.kvm";
    settings->output = settings->output ?: default_path;
    settings->input.session.path = settings->input.session.path ?: default_path;
    return !guests->hides_host || !guests->hides_guests ||
           fail(error, ERROR_INVALID, "--no-guest needs --host");
}

/* Runs the top-level command of the subcommand's name, with kvm's file as its first option. */
static bool run_top_level(Invocation *invocation, GError **error)
{
    static const Command *const top_level[] = {&command_record,
                                               &command_report,
                                               &command_buildid_list,
                                               &command_top,
                                               &command_diff,
                                               &command_stat,
                                               NULL};
    const Settings *settings = invocation->settings;
    const Command *command = command_find(top_level, command_word(invocation->command), error);
    if (!command || !resolve_host_and_guest(invocation, error))
        return false;
    g_autofree char *file = NULL;
    if (command == &command_record)
        file = g_strconcat("--output=", settings->output, NULL);
    else if (command == &command_report || command == &command_buildid_list)
        file = g_strconcat("--input=", settings->input.session.path, NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, *invocation->words);
    if (file)
        g_ptr_array_add(words, file);
    do
        g_ptr_array_add(words, *++invocation->words);
    while (*invocation->words);
    invocation->words = (char **)words->pdata;
    invocation->command = command;
    invocation->guests = &settings->guests;
    return command->run(invocation, error);
}

static bool run_stat_record(Invocation *invocation, GError **error)
{
    g_autofree char *output =
        g_strconcat("--output=", ((Settings *)invocation->settings)->output, NULL);
    return record_run_preset(invocation,
                             &(RecordPreset){.tracepoints = tracepoints,
                                             .words = (const char *[]){output, NULL},
                                             .earlier_options = "output host guest"},
                             error);
}

static void write_slow_exit(void *context, const SlowExit *slow)
{
    const Settings *settings = context;
    g_autoptr(GString) out = g_string_new(NULL);
    slow_exit_write(slow, out);
    terminal_write(&settings->invocation->terminal, out);
}

static bool parse_exit_options(Invocation *invocation, Settings *settings, GError **error)
{
    if (!invocation_parse(invocation, settings, error) ||
        !format_options_check(invocation, "duration", "", error))
        return false;
    settings->exits.context = settings;
    settings->exits.on_slow_exit =
        invocation_has_any(invocation, "duration") ? write_slow_exit : NULL;
    return true;
}

static bool write_exits(void *context, const VmExits *exits)
{
    const Settings *settings = context;
    const bool clears = exits->options->refresh && !exits->options->on_slow_exit &&
                        settings->format == TABLE_TEXT && isatty(STDOUT_FILENO);
    g_autoptr(GString) out = g_string_new(clears ? "\033[H\033[2J" : "");
    g_autoptr(GPtrArray) rows = vm_exits_sorted(exits);
    vm_exits_write(exits, rows,
                   settings->input.filter.pids ?: settings->record.measurement.target.pids,
                   &(TableOutput){.format = settings->format, .out = out});
    return terminal_write(&settings->invocation->terminal, out);
}

static bool show_exits(void *context, Session *session, GError **error)
{
    const Settings *settings = context;
    g_auto(Filter) filter = {0};
    if (!filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    g_auto(VmExits) exits;
    if (!vm_exits_read(&exits, session, &filter, &settings->exits, error))
        return false;
    if (!settings->exits.refresh && settings->format == TABLE_TEXT &&
        !intern_values(exits.rows)->len)
        return fail(error, ERROR_NOT_FOUND,
                    "%s has no such exits from a guest (record one that is running, with -p or -a)",
                    reader_path(session->reader));
    write_exits(context, &exits);
    return true;
}

static bool run_stat_report(Invocation *invocation, GError **error)
{
    Settings *settings = invocation->settings;
    if (!parse_exit_options(invocation, settings, error))
        return false;
    g_autoptr(Session) session = input_open(invocation, &settings->input, error);
    return session && show_exits(settings, session, error) && input_finish(invocation, session);
}

static bool run_stat_live(Invocation *invocation, GError **error)
{
    Settings *settings = invocation->settings;
    if (!parse_exit_options(invocation, settings, error))
        return false;
    settings->exits.refresh = write_exits;
    settings->exits.refresh_ns = MIN(settings->refresh_seconds, G_MAXUINT32) * NS_PER_SECOND;
    g_auto(EventList) events;
    event_list_init(&events);
    LiveSession live = {.record = settings->record,
                        .events = &events,
                        .input = INPUT_DEFAULTS,
                        .read = show_exits,
                        .context = settings};
    signals_survive_repeat();
    return measuring_complete_options(invocation, &(Selection){0}, &live.record.measurement,
                                      error) &&
           live_session_add_tracepoints(&events, tracepoints, error) &&
           live_session_run(invocation, &live, error);
}

static const Option no_options[] = {OPTIONS_END};

static const Command *const stat_subcommands[] = {
    &(const Command){"kvm stat record", WORKLOAD_OPERANDS,
                     "Record the exits from guests; it takes record's options", record_options,
                     .run = run_stat_record},
    &(const Command){"kvm stat report", NULL, "Show why guests exited, and for how long",
                     report_options, .run = run_stat_report},
    &(const Command){"kvm stat live", WORKLOAD_OPERANDS,
                     "Show the exits from guests as they happen", live_options,
                     .runs_a_command = true, .run = run_stat_live},
    NULL,
};

/* As in perf, anything but record, report and live is for the top-level `stat`. */
static bool run_stat(Invocation *invocation, GError **error)
{
    const char *next = invocation->words[1];
    if (next && !word_asks_for_help(next) &&
        (strlen(next) < 3 || !command_find(stat_subcommands, next, NULL)))
        return run_top_level(invocation, error);
    return resolve_host_and_guest(invocation, error) &&
           invocation_run_subcommand(invocation, invocation->settings, error);
}

static const Command *const subcommands[] = {
    &(const Command){"kvm record", NULL, "Sample guests; it takes record's options", no_options,
                     .run = run_top_level},
    &(const Command){"kvm report", NULL, "Show the samples of guests; it takes report's options",
                     no_options, .run = run_top_level},
    &(const Command){"kvm top", NULL,
                     "Show the samples of guests as they come; it takes top's options", no_options,
                     .run = run_top_level},
    &(const Command){"kvm diff", NULL, "Compare recordings of guests; it takes diff's options",
                     no_options, .run = run_top_level},
    &(const Command){"kvm buildid-list", NULL, "List a recording's build ids", no_options,
                     .run = run_top_level},
    &(const Command){"kvm stat", "SUBCOMMAND",
                     "Record and show the exits from guests; or else count, as stat does",
                     no_options, .run = run_stat, .subcommands = stat_subcommands},
    NULL,
};

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {
        .invocation = invocation, .input = INPUT_DEFAULTS, .exits.vcpu = -1, .refresh_seconds = 1};
    return invocation_run_subcommand(invocation, &settings, error);
}

static const Example examples[] = {
    {"kvm stat record -p 1234 sleep 5", "a virtual machine's exits"},
    {"kvm stat report", "why it exited, and for how long"},
    {"kvm stat live -p 1234", "the same, as it happens"},
    {"kvm record -a sleep 5", "sample the guests"},
    {"kvm report", "where their time went"},
    {"kvm top", "the same, live"},
    {"kvm diff old new", "what changed"},
    {"kvm buildid-list", "the build ids"},
    {0},
};

const Command command_kvm = {
    .name = "kvm",
    .operands = "SUBCOMMAND",
    .summary = "Profile virtual machines from their host",
    .options = options,
    .run = run,
    .subcommands = subcommands,
    .examples = examples,
};
