#include "commands/record/record.h"

#include "base/quantity.h"
#include "base/text.h"
#include "cli/preferences.h"
#include "cli/shared_options/measuring.h"
#include "cli/shared_options/sampling_options.h"
#include "commands/commands.h"
#include "kernel/priority.h"
#include "record/auxtrace/trace_events.h"
#include "record/off_cpu/wait_events.h"
#include "symbols/cache/build_id_cache.h"
#include "system/host.h"
#include "ui/loss_text.h"
#include "ui/warnings.h"

#include <stdio.h>
#include <unistd.h>

enum { HIGHEST_COMPRESSION = 22 };

static bool parse_compression(void *level, const char *text, GError **error)
{
    guint64 number = 1;
    if (text && !g_ascii_string_to_unsigned(text, 10, 0, HIGHEST_COMPRESSION, &number, NULL))
        return fail(error, ERROR_INVALID, "'%s' is not a level from 1 to %d", text,
                    HIGHEST_COMPRESSION);
    *(int *)level = (int)number;
    return true;
}

static bool parse_size(void *target, const char *text, GError **error)
{
    return size_parse(text, 1, target, error);
}

static bool parse_rotation(void *target, const char *text, GError **error)
{
    return rotation_parse(text, target, error);
}

/* "DATA", "DATA,AUX" or ",AUX" */
static bool parse_ring_sizes(void *target, const char *text, GError **error)
{
    RecordOptions *record = target;
    const char *comma = strchr(text, ',');
    g_autofree char *data = g_strndup(text, strcspn(text, ","));
    return (comma == text || ring_size_parse(&record->ring_size, data, error)) &&
           (!comma || ring_size_parse(&record->sampling.trace.area_size, comma + 1, error));
}

static bool parse_snapshot(void *target, const char *text, GError **error)
{
    enum { CORESIGHT_FRAME = 16, LARGEST_SNAPSHOT = 1 << 30 };
    AuxOptions *trace = target;
    trace->takes_snapshots = true;
    trace->takes_last_snapshot = text && *text == 'e';
    const char *size = text ? text + trace->takes_last_snapshot : "";
    u64 bytes = 0;
    if (*size && ((!number_parse(size, &bytes) && !size_parse(size, 1, &bytes, NULL)) ||
                  bytes > LARGEST_SNAPSHOT))
        return fail(error, ERROR_INVALID,
                    "'%s' is not e, a size of at most 1G, or both, as in e64K", text);
    /* A snapshot must start where a frame does. */
    trace->snapshot_size = bytes + -bytes % CORESIGHT_FRAME;
    return true;
}

#define AT(member) offsetof(RecordSettings, member)

const Option record_options[] = {
    {.offset = AT(selection), .include = selection_options},
    {.offset = AT(record.measurement), .include = measurement_options},
    {0, "per-thread", NULL, "use a buffer for each thread, and follow no new ones",
     AT(record.measurement.target.per_thread), option_flag},
    {.offset = AT(record.sampling), .include = sampling_options},
    {0, "strict-freq", NULL, "fail or lose samples, rather than sample less often than -F says",
     AT(record.sampling.keeps_rate), option_flag},
    {'o', "output", "FILE", "write to FILE, or with - to standard output (default: perf.data)",
     AT(record.path), option_text},
    {.include = clobber_options},
    {'z', "compression-level", "[=N]", "compress with zstd, at level N (default: 1)",
     AT(record.compression_level), parse_compression},
    {0, "max-size", "SIZE", "stop when the recording is this large", AT(record.max_size),
     parse_size},
    {0, "overwrite", NULL, "keep only the latest samples, until a switch or the end",
     AT(record.sampling.overwrites), option_flag},
    {0, "switch-output", "[=WHEN]",
     "start a new file on 'signal' (SIGUSR2), at a size, or after a time", AT(record.rotation),
     parse_rotation},
    {0, "switch-max-files", "N", "keep only the last N of those files",
     AT(record.rotation.most_files), option_count},
    {0, "timestamp-filename", NULL, "add the time to the file's name", AT(record.timestamps_name),
     option_flag},
    {'m', "mmap-pages", "SIZE[,AUX]",
     "the buffer for each CPU, and that for a hardware trace, in pages or as a size such as 8M",
     AT(record), parse_ring_sizes},
    {'S', "snapshot", "[=[e]SIZE]",
     "keep only the latest of a hardware trace, and write it on SIGUSR2, and with e at the end",
     AT(record.sampling.trace), parse_snapshot},
    {.offset = AT(record.grouping), .include = grouping_options},
    {0, "no-buffering", NULL, "write each sample at once", AT(record.sampling.no_buffering),
     option_flag},
    {'r', "realtime", "PRIORITY", "drain the buffers at this SCHED_FIFO priority", AT(priority),
     option_count},
    {'B', "no-buildid", NULL, "store no build ids, and cache no binaries",
     AT(record.sampling.omits_build_ids), option_flag},
    {'N', "no-buildid-cache", NULL, "cache no binaries", AT(record.skips_cache), option_flag},
    {0, "no-bpf-event", NULL, "do not list the BPF programs and trampolines that are loaded",
     AT(record.sampling.omits_bpf), option_flag},
    {'q', "quiet", NULL, "print only errors", AT(is_quiet), option_flag},
    {'v', "verbose", NULL, "show what the kernel is asked for", AT(verbosity), option_repeated},
    {0, "dry-run", NULL, "only check the options and events", AT(is_dry_run), option_flag},
    NO_EFFECT("aio", "[=N]", "perch always writes in the background"),
    NO_EFFECT("affinity", "MODE", "perch does not pin itself"),
    NO_EFFECT("mmap-flush", "SIZE", "perch drains whatever there is"),
    NO_EFFECT("buildid-mmap", NULL, "mappings always have build ids"),
    NO_EFFECT("proc-map-timeout", "MS", "perch reads every mapping"),
    NO_EFFECT("num-thread-synthesize", "N", "one thread describes the running processes"),
    OPTIONS_END,
};

static void print_file_name(const char *path)
{
    fprintf(stderr, "[ perch record: Dump %s ]\n", path);
}

static bool complete_options(Invocation *invocation, RecordSettings *settings, GError **error)
{
    RecordOptions *record = &settings->record;
    TargetOptions *target = &record->measurement.target;
    record->print_file_name = settings->is_quiet ? NULL : print_file_name;
    record->path = measuring_output_path(record->path);
    record->measurement.redirects_stdout = str_equal(record->path, "-");

    const bool is_wide = measuring_is_wide(&record->measurement);
    if (is_wide && target->per_thread)
        record->measurement.warn("warning: --per-thread does not apply to whole CPUs");
    target->per_thread &= !is_wide;
    if (target->per_thread && target->inherit == CHOICE_YES)
        return fail(error, ERROR_INVALID, "--per-thread and --inherit cannot be used together");
    if (target->per_thread)
        target->inherit = CHOICE_NO;
    record->sampling.per_thread = target->per_thread;
    record->sampling.is_system_wide = is_wide;
    AuxOptions *trace = &record->sampling.trace;
    trace->warn = record->measurement.warn;
    record->measurement.takes_snapshots =
        rotation_is_on(&record->rotation) || trace->takes_snapshots;
    record->measurement.takes_snapshot_signal =
        record->rotation.on_signal || trace->takes_snapshots;
    measuring_complete_sampling(&record->measurement, record->ring_size, &record->sampling);

    if (trace->area_size && trace->snapshot_size > trace->area_size)
        return fail(error, ERROR_INVALID,
                    "a snapshot cannot be larger than the AUX area (raise the second size of -m)");
    if (record->rotation.most_files && !rotation_is_on(&record->rotation))
        return fail(error, ERROR_INVALID, "--switch-max-files needs --switch-output");
    if (record->rotation.size && record->sampling.overwrites)
        return fail(error, ERROR_INVALID,
                    "--overwrite writes no samples until a switch, so that cannot be by "
                    "size (use a signal or a time)");
    if (record->max_size && record->sampling.overwrites)
        return fail(error, ERROR_INVALID,
                    "--max-size would cut off the latest samples, which --overwrite is for "
                    "(limit them with -m)");
    if (record->sampling.off_cpu && !record->sampling.stacks.method)
        record->sampling.stacks.method = STACKS_ANY;
    /* With -C or -G, the switch that ends a wait might not be recorded. */
    return !record->sampling.off_cpu ||
           invocation_excludes(invocation, "off-cpu", "cpu cgroup", error);
}

static bool choose_events(const RecordSettings *settings, EventList *events, GError **error)
{
    MessageFunction *warn = settings->record.measurement.warn;
    if (!measuring_sampled_events(&settings->selection, &settings->record.sampling, events, error))
        return false;
    if (!settings->is_dry_run)
        sampling_substitute_clock(events, warn);
    if (settings->record.sampling.off_cpu)
        wait_events_add(events, settings->record.sampling.clock,
                        settings->leaves_notes_to_summary ? message_discard : warn);
    return measuring_check_frequency(events->specs, &settings->record.sampling,
                                     settings->record.sampling.keeps_rate ? NULL : warn, error) &&
           sampling_configure(events->specs, &settings->record.sampling, error);
}

static void warn_of_unrecorded_children(const Recorder *recorder)
{
    const Event *first = recorder->stored->pdata[0];
    const u64 recorded = record_stats_of(&recorder->stats, first)->samples * event_interval(first);
    g_autofree char *warning = unrecorded_children_warning(recorder->unrecorded_time, recorded);
    if (warning)
        terminal_say("warning: %s", warning);
}

static void warn_of_missing_trace(const RecordOptions *record, const Recorder *recorder)
{
    if (record->sampling.trace.takes_snapshots && !recorder->source.reader.aux.snapshots)
        terminal_say("warning: no snapshot was taken, so there is no trace (send SIGUSR2, or use "
                     "--snapshot=e)");
}

static void print_summary(const RecordOptions *record, const Recorder *recorder)
{
    const RecordStats *stats = &recorder->stats;
    g_autoptr(GArray) throttled = record_stats_throttled(stats, recorder->stored, host_release());
    warnings_print_losses(stats, throttled);
    warn_of_unrecorded_children(recorder);
    warn_of_missing_trace(record, recorder);
    const AuxReader *aux = &recorder->source.reader.aux;
    const bool is_series = rotation_is_on(&record->rotation);
    fprintf(stderr, "[ perch record: Captured and wrote %.3f MB %s%s (%" PRIu64 " samples",
            (double)recorder->size / (1 << 20), is_series ? record->path : recorder->final_path,
            is_series ? ".<timestamp>" : "", stats->records[PERF_RECORD_SAMPLE] + aux->samples);
    if (aux->kind && aux->kind->is_of_instructions)
        fprintf(stderr, ", %.3f MB of trace", (double)stats->aux_bytes / (1 << 20));
    fputc(')', stderr);
    if (record->compression_level)
        fprintf(stderr, ", compressed (ratio is %.3f)", writer_compression_ratio(recorder->writer));
    fputs(" ]\n", stderr);
}

/* A workload that cleans its folder deletes the recording, but the file is still open here. */
static bool restore_if_removed(OutputFile *file, const char *path, MessageFunction *warn,
                               GError **error)
{
    struct stat status;
    if (fstat(file->fd, &status) == 0 && !status.st_nlink && str_equal(path, file->path)) {
        warn("note: %s was removed while it was being recorded, and is put back", path);
        return output_file_restore(file, error);
    }
    if (access(path, F_OK) != 0)
        terminal_say("note: %s was moved while it was being recorded", path);
    return true;
}

static bool finish(const RecordSettings *settings, Recorder *recorder, GError **error)
{
    const RecordOptions *record = &settings->record;
    OutputFile *file = &recorder->destination.file;
    if (file->is_regular && !rotation_is_on(&record->rotation) &&
        !restore_if_removed(file, recorder->final_path, record->measurement.warn, error))
        return false;
    if (!settings->is_quiet && !settings->leaves_notes_to_summary)
        print_summary(record, recorder);
    return true;
}

static bool record(Invocation *invocation, const RecordSettings *settings, GError **error)
{
    g_auto(EventList) events;
    event_list_init(&events);
    if (!choose_events(settings, &events, error))
        return false;
    if (settings->verbosity)
        measuring_show_attrs(events.specs);
    const EventSpec *traced = trace_event_in(events.specs);
    if (settings->verbosity && traced && traced->filter)
        terminal_say("address filter: %s", traced->filter);
    if (settings->is_dry_run)
        return true;

    if (settings->priority && !priority_take_realtime(settings->priority, error))
        return false;

    invocation->is_measuring = true;
    Recorder recorder;
    bool is_recorded = recorder_run(&recorder, &settings->record, &events, error) &&
                       finish(settings, &recorder, error);
    recorder_clear(&recorder);
    if (is_recorded || recorder.source.measurement.failed_to_execute)
        invocation->status = measurement_status(&recorder.source.measurement);
    return is_recorded;
}

RecordSettings record_default_settings(const Invocation *invocation)
{
    return (RecordSettings){
        .record = {.sampling.clock = CLOCK_MONOTONIC, .command_line = invocation->command_line}};
}

bool record_run_parsed(Invocation *invocation, RecordSettings *settings, const RecordPreset *preset,
                       GError **error)
{
    RecordOptions *options = &settings->record;
    options->output_flags = invocation_output_flags(invocation);
    preferences_apply_to_recording(invocation, options);
    if (preset->is_wide && !invocation_has_any(invocation, "all-cpus pid tid uid cpu per-thread"))
        options->measurement.target.all_cpus = true;
    options->sampling.switches |=
        preset->needs_switch_events && !options->measurement.target.all_cpus;
    return build_id_cache_limit(&options->cache_limit, error) &&
           measuring_complete_options(invocation, &settings->selection, settings->is_quiet,
                                      &options->measurement, error) &&
           (!preset->add_events ||
            preset->add_events(preset->context, &settings->selection, options, error)) &&
           (complete_options(invocation, settings, error) ||
            invocation_mark_usage_error(invocation)) &&
           record(invocation, settings, error);
}

static bool parse_and_record(Invocation *invocation, const RecordPreset *preset, GError **error)
{
    RecordSettings settings = record_default_settings(invocation);
    const bool is_recorded = invocation_parse(invocation, &settings, error) &&
                             record_run_parsed(invocation, &settings, preset, error);
    measuring_clear(&settings.selection);
    return is_recorded;
}

static bool run(Invocation *invocation, GError **error)
{
    return parse_and_record(invocation, &(RecordPreset){0}, error);
}

static void add_words(const char *const *added, GPtrArray *words)
{
    for (; added && *added; added++)
        g_ptr_array_add(words, g_strdup(*added));
}

bool record_run_preset(Invocation *invocation, const RecordPreset *preset, GError **error)
{
    g_autoptr(GPtrArray) words = POINTERS_FREED_BY(g_free);
    FOR_EACH_POINTER(char, given, invocation->given)
        if (!text_list_has(preset->earlier_options ?: "", " ", given))
            return fail_usage(invocation, error,
                              "--%s does not come before 'record', whose own options come after it",
                              given);
    g_ptr_array_add(words, g_strdup(*invocation->words));
    if (preset->tracepoints && !word_asks_for_help(invocation->words[1])) {
        g_autofree char *names = measuring_find_tracepoints(preset->tracepoints, error);
        if (!names)
            return false;
        g_ptr_array_add(words, g_strconcat("--event=", names, NULL));
    }
    add_words(preset->words, words);
    add_words((const char *const *)invocation->words + 1, words);
    g_ptr_array_add(words, NULL);
    invocation->words = (char **)words->pdata;
    invocation->command = &command_record;
    return parse_and_record(invocation, preset, error);
}

static const Example examples[] = {
    {"record -g ./program", "whole stacks, with no rebuild", .in_overview = true},
    {"record -g -p 1234 sleep 10", "a running process, for ten seconds", .in_overview = true},
    {"record --off-cpu ./program", "waiting too, for report --wall"},
    {"record -a -e sched:sched_switch sleep 1", "a tracepoint, in the whole system"},
    {0},
};

const Command command_record = {
    .name = "record",
    .operands = WORKLOAD_OPERANDS,
    .summary = "Record the profile of a command, a process or the system in perf.data",
    .options = record_options,
    .runs_a_command = true,
    .run = run,
    .examples = examples,
};
