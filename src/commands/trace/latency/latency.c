#include "commands/trace/latency/latency.h"

#include "cli/shared_options/measuring.h"
#include "commands/trace/latency/call_timer.h"
#include "commands/trace/latency/latency_names.h"
#include "commands/trace/latency/latency_text.h"

bool latency_prepare(Latency *latency, const GPtrArray *lists,
                     const MeasurementOptions *measurement, Selection *selection,
                     TraceOptions *trace, GError **error)
{
    *latency = (Latency){.functions = POINTERS_FREED_BY(timed_function_free),
                         .sites = ARRAY_OF(LatencySite)};
    /* A call that spans a pause would be paired with another's end. */
    if (measurement->delay.toggle_count > 2)
        return fail(error, ERROR_INVALID, "--latency takes only one range of --delay");
    const pid_t pid = measuring_first_task(measurement);
    ThreadStatus status;
    if (pid && !thread_status(pid, &status))
        return fail(error, ERROR_NOT_FOUND, "there is no process %d", pid);
    g_autofree char *program = measuring_program(measurement);
    if (!program && *measurement->command && !measuring_is_wide(measurement))
        return fail(error, ERROR_NOT_FOUND, "cannot find the program '%s'", *measurement->command);
    g_autoptr(LoadedFiles) files = loaded_files_new(program, pid);
    const LatencyProbes probes = {.selection = selection, .files = files, .sites = latency->sites};
    if (!latency_names_add(&probes, lists, latency->functions, measurement->warn, error)) {
        g_prefix_error(error, "--latency: ");
        return false;
    }
    FOR_EACH_POINTER(TimedFunction, function, latency->functions) {
        function->least_kept = trace->least_duration;
        if (function->kind == TIMED_SYSCALL)
            syscall_filter_want(&trace->calls, function->name);
    }
    trace->hides_calls = !syscall_filter_is_set(&trace->calls);
    return latency->functions->len ||
           fail(error, ERROR_INVALID, "--latency needs a function or a system call");
}

void latency_clear(Latency *latency)
{
    g_clear_pointer(&latency->functions, g_ptr_array_unref);
    g_clear_pointer(&latency->sites, g_array_unref);
}

static int compare_totals(const void *left, const void *right)
{
    const Stats *a = &(*(const TimedFunction *const *)left)->durations.stats,
                *b = &(*(const TimedFunction *const *)right)->durations.stats;
    return COMPARE(b->total, a->total) ?: COMPARE(b->count, a->count);
}

void latency_run(const Latency *latency, Session *session, const TrackerOptions *tracker,
                 const TraceOptions *options, Terminal *terminal)
{
    catalog_set_detail(session->catalog,
                       DETAIL_SYMBOLS | DETAIL_LINES |
                           (session->options.naming.wants_jit_inlines ? DETAIL_INLINES : 0));
    call_timer_run(session, tracker, latency->functions, latency->sites);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    FOR_EACH_POINTER(TimedFunction, function, latency->functions) {
        timed_function_keep_slow(function, options->least_duration);
        if (!function->is_from_pattern || function->durations.stats.count || function->unfinished ||
            function->unstarted || function->discarded)
            g_ptr_array_add(shown, function);
    }
    g_ptr_array_sort(shown, compare_totals);
    const LatencyResult result = {.functions = shown,
                                  .catalog = session->catalog,
                                  .lost = record_stats_lost(&session->stats),
                                  .most_callers = options->lines.most_frames};
    g_autoptr(GString) out = g_string_new(NULL);
    if (options->summary.format == TABLE_TEXT)
        latency_write_text(&result, out);
    else
        latency_write_data(&result, options->summary.format, out);
    terminal_write(terminal, out);
}
