#include "commands/record/record_settings.h"

#include "cli/shared_options/measuring.h"
#include "record/binaries/debug_files.h"

#include <stdio.h>

static void print_file_name(const char *path)
{
    fprintf(stderr, "[ perch record: Dump %s ]\n", path);
}

static bool complete_off_cpu(Invocation *invocation, SamplingOptions *sampling, GError **error)
{
    sampling->off_cpu |= sampling->waits_have_kernel_stacks;
    if (!sampling->off_cpu)
        return !invocation_has_any(invocation, "off-cpu-thresh") ||
               fail(error, ERROR_INVALID, "--off-cpu-thresh needs --off-cpu");
    sampling->stacks.method = sampling->stacks.method ?: STACKS_ANY;
    /* With -C or -G, the switch that ends a wait might not be recorded. */
    return invocation_excludes(invocation, "off-cpu", "cpu cgroup", error) &&
           invocation_excludes(invocation, "off-cpu-kernel", "cpu cgroup user-callchains", error);
}

static bool check_output(const RecordOptions *record, GError **error)
{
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
    if (record->copies_kcore && rotation_is_on(&record->rotation))
        return fail(error, ERROR_INVALID, "--kcore and --switch-output cannot be used together");
    if (record->lists_all_binaries && record->sampling.omits_build_ids)
        return fail(error, ERROR_INVALID, "--buildid-all and -B cannot be used together");
    if (record->needs_sample_times && str_equal(record->path, "-"))
        return fail(error, ERROR_INVALID,
                    "--timestamp-boundary needs a file, as a pipe's header comes before its "
                    "samples (give -o one)");
    return true;
}

static bool complete_caching(const Invocation *invocation, RecordSettings *settings, GError **error)
{
    RecordOptions *record = &settings->record;
    record->sampling.omits_build_ids &= !invocation_has_any(invocation, "no-no-buildid");
    record->skips_cache &= !invocation_has_any(invocation, "no-no-buildid-cache");
    const bool caches = !record->skips_cache && !record->sampling.omits_build_ids;
    /* The setting record.debuginfod is for those recordings that can use it. */
    if (settings->debuginfod && !invocation_has_any(invocation, "debuginfod") &&
        !(caches && debug_files_check_servers(settings->debuginfod, NULL)))
        settings->debuginfod = NULL;
    if ((settings->vmlinux || settings->debuginfod) && !caches)
        return fail(error, ERROR_INVALID, "--%s adds to the build-id cache, which %s turns off",
                    settings->vmlinux ? "vmlinux" : "debuginfod",
                    record->sampling.omits_build_ids ? "-B" : "-N");
    record->notes_hit_binaries = settings->debuginfod;
    return (!settings->vmlinux || debug_files_check_vmlinux(settings->vmlinux, error)) &&
           (!settings->debuginfod || debug_files_check_servers(settings->debuginfod, error));
}

bool record_settings_complete(Invocation *invocation, RecordSettings *settings, GError **error)
{
    RecordOptions *record = &settings->record;
    TargetOptions *target = &record->measurement.target;
    record->print_file_name = invocation->is_quiet ? NULL : print_file_name;
    record->rotation.on_signal |= settings->switch_events != NULL;
    record->sampling.may_defer = true;
    record->path = measuring_output_path(record->path);
    record->measurement.redirects_stdout = str_equal(record->path, "-");

    const bool is_wide = measuring_is_wide(&record->measurement);
    if (is_wide && target->per_thread)
        record->measurement.warn("warning: --per-thread does not apply to whole CPUs");
    target->per_thread &= !is_wide;
    if (is_wide && record->sampling.counts_threads)
        record->measurement.warn("warning: --stat does not apply to whole CPUs (report --sort tid "
                                 "divides the samples by thread)");
    record->sampling.counts_threads &= !is_wide;
    if (target->per_thread && target->inherit == CHOICE_YES)
        return fail(error, ERROR_INVALID, "--per-thread and --inherit cannot be used together");
    if (target->per_thread)
        target->inherit = CHOICE_NO;
    record->sampling.per_thread = target->per_thread;
    record->sampling.is_system_wide = is_wide;
    record->sampling.names_clock = invocation_has_any(invocation, "clockid");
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
    return complete_caching(invocation, settings, error) && check_output(record, error) &&
           complete_off_cpu(invocation, &record->sampling, error);
}
