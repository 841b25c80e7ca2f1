#include "commands/stat/stat_runs.h"

#include <unistd.h>

static bool run_hook(const Measurement *measurement, const char *command, GError **error)
{
    const char *const words[] = {"/bin/sh", "-c", command, NULL};
    Workload hook;
    if (!command)
        return true;
    bool has_run =
        workload_prepare(&hook, (char *const *)words, &measurement->signals.blocked_before,
                         measurement->options->redirects_stdout, error) &&
        workload_start(&hook, error);
    workload_finish(&hook);
    return has_run && (!hook.status || fail(error, ERROR_SYSTEM, "'%s' failed, with status %d",
                                            command, hook.status));
}

static bool handle_counts(void *context, const CountSet *counts, GError **error)
{
    StatSettings *settings = context;
    if (settings->compares) {
        compared_commands_add_run(&settings->compared, settings->side,
                                  &settings->output.aggregation, counts);
        return true;
    }
    /* A run that was cut short would spoil the mean of the whole ones. */
    if (settings->measurement.was_interrupted && settings->output.total)
        return true;
    return (!settings->stores || counts_writer_add(&settings->store, counts, error)) &&
           stat_output_add(&settings->output, counts, error);
}

/* The status is that of the last run that failed. */
static bool run_once(Invocation *invocation, StatSettings *settings, GPtrArray *specs,
                     GError **error)
{
    Measurement *measurement = &settings->measurement;
    /* Close the previous run's events only now: tracepoints are slow to close, and that must not
     * delay its counts. */
    measurement_detach(measurement);
    if (!run_hook(measurement, settings->before_each, error))
        return false;
    if (settings->compares)
        compared_commands_rewind_input(&settings->compared);
    if (settings->syncs)
        sync();
    const bool is_counted =
        counting_run(measurement, specs, &settings->counting, handle_counts, settings, error);
    if (measurement->failed_to_execute)
        measurement_detach(measurement);
    if (is_counted || measurement->failed_to_execute)
        invocation->status = measurement_status(measurement) ?: invocation->status;
    return is_counted && run_hook(measurement, settings->after_each, error);
}

/* The runs that were finished are shown, whatever becomes of a later one. */
bool stat_runs_repeat(Invocation *invocation, StatSettings *settings, GPtrArray *specs,
                      GError **error)
{
    const u64 runs = settings->runs ?: UINT64_MAX;
    bool is_ok = true;
    for (u64 run = 0; is_ok && run < runs && !settings->measurement.was_interrupted; run++)
        is_ok = run_once(invocation, settings, specs, error);
    return stat_output_finish(&settings->output, is_ok ? error : NULL) && is_ok;
}

/* A run that failed did other work than the rest, so it ends the comparison. */
static bool run_pair(Invocation *invocation, StatSettings *settings, GPtrArray *specs, u64 pair,
                     GError **error)
{
    const Measurement *measurement = &settings->measurement;
    for (u64 run = 2 * pair; run < 2 * pair + 2 && !measurement->was_interrupted; run++) {
        settings->side = side_of_run(run);
        settings->measuring.command = settings->compared.words[settings->side];
        if (!run_once(invocation, settings, specs, error))
            return false;
        if (invocation->status && !measurement->was_interrupted)
            return fail(error, ERROR_SYSTEM, "--compare stopped, as '%s' failed with status %d",
                        settings->compared.texts[settings->side], invocation->status);
    }
    return true;
}

/* The pairs that were finished are shown, whatever becomes of a later one. */
bool stat_runs_compare(Invocation *invocation, StatSettings *settings, GPtrArray *specs,
                       GError **error)
{
    ComparedCommands *compared = &settings->compared;
    const Measurement *measurement = &settings->measurement;
    const u64 pairs = settings->runs ?: UINT64_MAX;
    compared_commands_mark_input(compared, settings->measuring.warn);
    bool is_ok = true;
    for (u64 i = 0; is_ok && i < settings->warm_ups && !measurement->was_interrupted; i++)
        is_ok = run_pair(invocation, settings, specs, 0, error);
    while (is_ok && compared->pairs < pairs && !measurement->was_interrupted) {
        is_ok = run_pair(invocation, settings, specs, compared->pairs, error);
        if (is_ok && !measurement->was_interrupted)
            compared_commands_end_pair(compared);
    }
    if (compared->pairs < 2)
        return is_ok && fail(error, ERROR_INVALID,
                             "--compare was interrupted before each command had run twice");
    return stat_output_comparison(&settings->output, compared, is_ok ? error : NULL) && is_ok;
}
