#include "commands/record/record.h"

#include "base/text.h"
#include "cli/preferences.h"
#include "cli/shared_options/measuring.h"
#include "cli/shared_options/sampling_options.h"
#include "commands/commands.h"
#include "commands/record/record_summary.h"
#include "kernel/priority.h"
#include "record/auxtrace/trace_events.h"
#include "record/binaries/debug_files.h"
#include "record/off_cpu/wait_events.h"
#include "record/switch_trigger.h"
#include "symbols/cache/build_id_cache.h"

#include <unistd.h>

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

static bool finish(const Invocation *invocation, const RecordSettings *settings, Recorder *recorder,
                   GError **error)
{
    const RecordOptions *record = &settings->record;
    OutputFile *file = &recorder->destination.file;
    if (file->is_regular && !rotation_is_on(&record->rotation) &&
        !restore_if_removed(file, recorder->final_path, record->measurement.warn, error))
        return false;
    if (!invocation->is_quiet && !settings->leaves_notes_to_summary)
        record_summary_print(record, recorder);
    return true;
}

static bool choose_switch_events(RecordSettings *settings, EventList *events, GError **error)
{
    if (!settings->switch_events)
        return true;
    event_list_init(events);
    settings->record.switch_events = events->specs;
    SelectionStep step = {.kind = STEP_EVENTS, .text = settings->switch_events};
    return measuring_add_probes(&settings->selection, &step, &settings->record.measurement,
                                error) &&
           switch_trigger_parse(step.text, events, error);
}

static bool record(Invocation *invocation, RecordSettings *settings, GError **error)
{
    g_auto(EventList) events;
    g_auto(EventList) switch_events = {.sources.tracefs = -1};
    event_list_init(&events);
    if (!choose_events(settings, &events, error) ||
        !choose_switch_events(settings, &switch_events, error))
        return false;
    if (invocation->verbosity)
        measuring_show_attrs(events.specs);
    const EventSpec *traced = trace_event_in(events.specs);
    if (traced && !settings->record.sampling.switches && !settings->record.sampling.per_thread &&
        invocation_has_any(invocation, "switch-events"))
        return fail(error, ERROR_INVALID,
                    "only switch events say whose trace a CPU holds (to do without them, use "
                    "--per-thread)");
    if (invocation->verbosity && traced && traced->filter)
        terminal_say("address filter: %s", traced->filter);
    if (settings->is_dry_run)
        return true;

    if (settings->priority && !priority_take_realtime(settings->priority, error))
        return false;

    invocation->is_measuring = true;
    Recorder recorder;
    bool is_recorded = recorder_run(&recorder, &settings->record, &events, error) &&
                       finish(invocation, settings, &recorder, error);
    g_autoptr(GHashTable) hit = g_steal_pointer(&recorder.hit_binaries);
    recorder_clear(&recorder);
    /* By now Ctrl-C works again, and only cuts this short. */
    if (is_recorded && settings->vmlinux)
        debug_files_cache_vmlinux(settings->vmlinux, settings->record.measurement.warn);
    if (is_recorded && hit)
        debug_files_fetch(hit, settings->debuginfod, settings->record.measurement.warn);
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
    if (settings->only_sets_up_filter) {
        if (!invocation->is_quiet)
            terminal_say("note: --filter needs no set-up, as perch filters samples without BPF");
        return true;
    }
    options->output_flags = invocation_output_flags(invocation);
    preferences_apply_to_recording(invocation, options);
    if (preset->is_wide && !invocation_has_any(invocation, "all-cpus pid tid uid cpu per-thread"))
        options->measurement.target.all_cpus = true;
    options->sampling.switches |=
        preset->needs_switch_events && !options->measurement.target.all_cpus;
    return build_id_cache_limit(&options->cache_limit, error) &&
           measuring_complete_options(invocation, &settings->selection, &options->measurement,
                                      error) &&
           (!preset->add_events ||
            preset->add_events(preset->context, &settings->selection, options, error)) &&
           (record_settings_complete(invocation, settings, error) ||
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

static const ConfigKey config_keys[] = {{"record.debuginfod", "--debuginfod="}, {0}};

const Command command_record = {
    .name = "record",
    .operands = WORKLOAD_OPERANDS,
    .summary = "Record the profile of a command, a process or the system in perf.data",
    .options = record_options,
    .config_keys = config_keys,
    .runs_a_command = true,
    .run = run,
    .examples = examples,
};
