#include "base/quantity.h"
#include "cli/result_file.h"
#include "cli/shared_options/histogram_options.h"
#include "cli/shared_options/input.h"
#include "profile/loaded_profile.h"
#include "ui/export/call_timeline.h"
#include "ui/export/formats.h"
#include "ui/warnings.h"

#include <unistd.h>

#define FORMAT_INDEX(name) INDEX_OF_##name,
#define FORMAT_ADDRESS(name) &(name),
enum { EXPORT_FORMATS(FORMAT_INDEX) FORMAT_COUNT };
static const ExportFormat *const formats[] = {EXPORT_FORMATS(FORMAT_ADDRESS)};

typedef struct {
    InputSettings input;
    const char *paths[FORMAT_COUNT];
    const char *fields;
    ReportOptions report;
    Choice counts_samples, wall;
    u64 shortest_slice;
    bool has_side_band, has_time_of_day;
    const Invocation *invocation;
} Settings;

static bool parse_weight(void *counts_samples, const char *text, GError **error)
{
    *(Choice *)counts_samples = str_equal(text, "samples") ? CHOICE_YES : CHOICE_NO;
    return str_equal(text, "samples") || str_equal(text, "period") ||
           fail(error, ERROR_INVALID, "'%s' is neither samples nor period", text);
}

static bool parse_shortest(void *ns, const char *text, GError **error)
{
    *(u64 *)ns = 0;
    return str_equal(text, "0") || duration_parse(text, ns, error);
}

#define AT(member) offsetof(Settings, member)
#define FORMAT_OPTION(name) \
    {0, (name).option, "FILE", (name).help, AT(paths[INDEX_OF_##name]), option_text},

static const Option format_options[] = {EXPORT_FORMATS(FORMAT_OPTION) OPTIONS_END};

static const Option options[] = {
    {.include = format_options},
    {.offset = AT(input), .include = shared_file_options},
    {'e', "event", "NAME", "only this event (default: the first, or all if the format allows)",
     AT(report.event), option_text},
    {.offset = AT(report), .include = hybrid_options},
    {0, "wall", NULL, "running and waiting together, from record --off-cpu", AT(wall),
     option_choice},
    {0, "weight", "UNIT",
     "samples or period (default for folded stacks: samples of a CPU clock, or else period)",
     AT(counts_samples), parse_weight},
    {'F', "fields", "LIST", "for --to-json: add these numbers to each sample", AT(fields),
     option_text, .complete = complete_numbers},
    {0, "all", NULL, "for --to-json and --to-ctf: also the comm, fork, exit and mmap records",
     AT(has_side_band), option_flag},
    {0, "tod", NULL, "for --to-ctf: times of day", AT(has_time_of_day), option_flag},
    {0, "min-slice", "TIME",
     "leave shorter calls out of a trace (default: so that viewers open it)", AT(shortest_slice),
     parse_shortest},
    {.offset = AT(input), .include = file_options},
    {.offset = AT(input), .include = filter_options},
    {0, "dsos", "LIST", "only samples in these binaries", AT(input.filter.dsos), option_text},
    {.offset = AT(input), .include = naming_options},
    {.offset = AT(input), .include = search_options},
    {.offset = AT(input), .include = itrace_options},
    QUIET_OPTION("warn only of damage"),
    OPTIONS_END,
};

/* Walks the table `chosen`, or with NULL, as many tables as the format can hold. */
static SampleWalk *walk_tables(const ExportFormat *format, const Histogram *histogram,
                               const HistogramTable *chosen)
{
    SampleWalk *walk = sample_walk_new(format->shape);
    bool is_full = false;
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables) {
        const bool is_instants = format->capacity == HOLDS_ONE_TRACE && !table_has_durations(table);
        if (chosen ? table != chosen : is_full && !is_instants)
            continue;
        sample_walk_add(walk, histogram, table, format->walk & ~(is_instants ? WALK_TREE : 0));
        is_full |= format->capacity != HOLDS_ALL_EVENTS && !is_instants;
    }
    return walk;
}

static void note_events_left_out(const Histogram *histogram, const SampleWalk *walk,
                                 MessageFunction *note)
{
    const Profile *profile = histogram->profile;
    g_autofree bool *has_samples = g_new0(bool, profile->session->header->events->len);
    FOR_EACH_POINTER(Tally, tally, profile->tallies)
        has_samples[logical_event(&histogram->logical, profile_event(profile, tally))->index] =
            true;
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH_POINTER(Event, event, histogram->logical.all) {
        const HistogramTable *table = histogram->table_of[event->index];
        /* With wall-clock time, the other events get no table even if they have samples. */
        bool is_left_out = table || (histogram->query->clock && has_samples[event->index]);
        FOR_EACH_POINTER(WalkedTable, walked, walk->tables)
            is_left_out &= walked->table != table;
        if (is_left_out)
            g_string_append_printf(names, names->len ? ", %s" : "%s", event->name);
    }
    if (names->len)
        note("note: this leaves out %s (--event chooses one)", names->str);
}

static bool convert_profile(const Settings *settings, const ExportFormat *format, Session *session,
                            Terminal *terminal, GError **error)
{
    const char *event = settings->report.event;
    const bool needs_times = format->walk & WALK_TIMELINES;
    if (needs_times && !(header_sample_type(session->header) & PERF_SAMPLE_TIME))
        return fail(error, ERROR_UNSUPPORTED, "--%s: the samples of this recording have no times",
                    format->option);
    ReportOptions report = loaded_profile_options_for_stacks((ReportOptions){
        .event = event,
        .hybrid_merge = settings->report.hybrid_merge,
        .inlines = settings->input.inlines,
        .wall = choice_or(settings->wall, format->capacity == HOLDS_ONE_TRACE && !event &&
                                              query_can_show_wall(session->header)),
        .extra_needs =
            needs_times ? extra_needs_union(format->needs, TIMELINE_NEEDS) : format->needs});
    report.extra_needs.cpu_history &= !event;
    g_auto(LoadedProfile) loaded;
    if (!loaded_profile_read(&loaded, session, &settings->input.filter, &report, error) ||
        !input_has_samples(session, loaded.histogram, error))
        return false;
    const HistogramTable *table = event ? histogram_find_table(loaded.histogram, event, error)
                                        : loaded.histogram->tables->pdata[0];
    if (!table)
        return false;
    g_autoptr(SampleWalk) walk = walk_tables(format, loaded.histogram, event ? table : NULL);
    stack_tree_finish(walk->tree);
    /* The walk has its own copy of the samples. */
    g_clear_pointer(&loaded.profile->hits, g_array_unref);
    if (!event && settings->wall != CHOICE_YES)
        note_events_left_out(loaded.histogram, walk, invocation_notifier(settings->invocation));
    format->write(&(Conversion){
        .histogram = loaded.histogram,
        .walk = walk,
        .table = table,
        .cpu_slices = loaded.cpu_slices,
        .counts_samples = choice_or(settings->counts_samples, table_is_uniform(table)),
        .wants_periods = settings->counts_samples == CHOICE_NO,
        .wants_samples = settings->counts_samples == CHOICE_YES,
        .shortest_slice = settings->shortest_slice,
        .note = invocation_notifier(settings->invocation),
        .terminal = terminal,
    });
    if (!settings->invocation->is_quiet)
        warnings_print_quality(table);
    return true;
}

static bool stream_samples(const Settings *settings, const ExportFormat *format, Session *session,
                           Terminal *terminal, ExportFolder *folder, GError **error)
{
    g_auto(Filter) filter = {0};
    if (!filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    g_autoptr(GPtrArray) numbers =
        field_numbers_parse(settings->fields, session->header->events, error);
    if (!numbers) {
        g_prefix_error(error, "--fields: ");
        return false;
    }
    const SampleListing listing = {.session = session,
                                   .filter = &filter,
                                   .numbers = numbers,
                                   .has_side_band = settings->has_side_band,
                                   .has_time_of_day = settings->has_time_of_day,
                                   .note = invocation_notifier(settings->invocation),
                                   .terminal = terminal,
                                   .folder = folder};
    return format->stream(&listing, error) ||
           (!*error && input_fail_without_samples(session, error));
}

static bool write_calls(const Settings *settings, Session *session, Terminal *terminal,
                        GError **error)
{
    if (session->trace ? !hardware_trace_has_clock(session->trace)
                       : !header_is_timed(session->header))
        return fail(error, ERROR_UNSUPPORTED,
                    "a timeline needs a trace with timestamps, on the recording's clock");
    g_auto(Filter) filter = {0};
    if (!filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    if (filter_looks_at_places(&filter))
        return fail(error, ERROR_UNSUPPORTED,
                    "a timeline of calls cannot be filtered by --symbols or --dsos");
    return call_timeline_write(session, &filter,
                               &(Conversion){.shortest_slice = settings->shortest_slice,
                                             .note = invocation_notifier(settings->invocation),
                                             .terminal = terminal}) ||
           input_fail_without_samples(session, error);
}

static bool wants_calls(const Settings *settings, const ExportFormat *format)
{
    return format->has_call_timeline && !settings->report.event && settings->wall != CHOICE_YES;
}

static bool convert(const Settings *settings, const ExportFormat *format, Session *session,
                    Terminal *terminal, GError **error)
{
    if (wants_calls(settings, format) && call_timeline_is_possible(session->header))
        return write_calls(settings, session, terminal, error);
    return format->write ? convert_profile(settings, format, session, terminal, error)
                         : stream_samples(settings, format, session, terminal, NULL, error);
}

static bool write_file(Invocation *invocation, const Settings *settings, const ExportFormat *format,
                       Session *session, const char *path, GError **error)
{
    g_auto(ResultFile) result = {0};
    return result_file_open(&result, invocation, path, &format->kind, error) &&
           convert(settings, format, session, result.terminal, error) &&
           input_is_unchanged(session, error) && result_file_finish(&result, error);
}

static bool write_folder(Invocation *invocation, const Settings *settings,
                         const ExportFormat *format, Session *session, const char *path,
                         GError **error)
{
    g_auto(ExportFolder) folder = {0};
    if (!export_folder_open(&folder, path, &format->folder, &format->kind,
                            invocation_output_flags(invocation), error) ||
        !stream_samples(settings, format, session, NULL, &folder, error) ||
        !input_is_unchanged(session, error))
        return false;
    const char *change = invocation->terminal.changed_input;
    return change ? fail(error, ERROR_DAMAGED, "%s", change)
                  : export_folder_publish(&folder, error);
}

/* Returns NULL, with an error, unless exactly one format was given, with options that apply. */
static const ExportFormat *choose_format(Invocation *invocation, const Settings *settings,
                                         const char **path, GError **error)
{
    const ExportFormat *chosen = NULL;
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (!settings->paths[i])
            continue;
        if (chosen)
            return fail_null(error, ERROR_INVALID, "--%s and --%s cannot be used together",
                             chosen->option, formats[i]->option);
        chosen = formats[i];
        *path = settings->paths[i];
    }
    if (!chosen)
        return fail_null(error, ERROR_INVALID, "give a format, such as --to-folded FILE");
    g_autofree char *refused = g_strconcat(
        chosen->stream ? "event hybrid-merge wall inline " : "all ",
        chosen->takes_fields ? "" : "fields ", chosen->takes_tod ? "" : "tod ",
        chosen->takes_weight ? "" : "weight ", chosen->takes_min_slice ? "" : "min-slice", NULL);
    const bool is_valid =
        invocation_excludes(invocation, chosen->option, refused, error) &&
        (settings->wall != CHOICE_YES || invocation_excludes(invocation, "wall", "event", error));
    return is_valid ? chosen : NULL;
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {
        .invocation = invocation, .input = INPUT_DEFAULTS, .shortest_slice = SLICES_THAT_FIT};
    if (!invocation_parse(invocation, &settings, error))
        return false;
    if (g_strcmp0(*invocation->words, "convert") != 0 || invocation->words[1])
        return fail_usage(invocation, error,
                          "the only subcommand is 'convert', and it takes only options");
    const char *path = NULL;
    const ExportFormat *format = choose_format(invocation, &settings, &path, error);
    if (!format)
        return invocation_mark_usage_error(invocation);
    if (format->is_binary && str_equal(path, "-") && isatty(STDOUT_FILENO))
        return fail(error, ERROR_INVALID,
                    "this format is not for a terminal (give a file, or a pipe)");
    settings.input.session.usual_itrace =
        wants_calls(&settings, format) ? CALL_TIMELINE_ITRACE : PROFILE_ITRACE;
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    return session &&
           (format->folder.index ? write_folder : write_file)(invocation, &settings, format,
                                                              session, path, error) &&
           input_finish(invocation, session);
}

static const Example examples[] = {
    {"data convert --to-svg flame.svg", "a flame graph"},
    {"data convert --to-pprof cpu.pb.gz", "for go tool pprof"},
    {"data convert --to-folded -", "folded stacks"},
    {0},
};

const Command command_data = {
    .name = "data",
    .operands = "convert",
    .summary = "Convert a recording for other tools",
    .options = options,
    .run = run,
    .examples = examples,
};
