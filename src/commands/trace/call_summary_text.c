#include "commands/trace/call_text.h"
#include "ui/json_text.h"

static guint shown_count(const ThreadTotals *thread, const SummaryLayout *layout)
{
    return (guint)MIN(thread->calls->len, layout->most_rows ?: G_MAXUINT);
}

static char *error_label(const ErrorCount *error)
{
    return error->name ? g_strdup(error->name) : g_strdup_printf("errno %u", error->number);
}

static void write_call(const CallTotals *call, const SummaryLayout *layout, GString *out)
{
    g_string_append_printf(out, "   %-18s %8" PRIu64 " %7" PRIu64, call->name, call->calls,
                           call->errors);
    const u64 times[] = {call->time.total, call->time.least, stats_mean(&call->time),
                         call->time.most};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        text_char(out, ' ');
        text_milliseconds(out, times[i], 9);
    }
    text_percent(out, stats_error(&call->time), 11);
    text_char(out, '\n');
    for (guint i = 0; layout->shows_errors && call->errors && i < call->error_counts->len; i++) {
        const ErrorCount *error = &g_array_index(call->error_counts, ErrorCount, i);
        g_autofree char *label = error_label(error);
        g_string_append_printf(out, "\t\t\t\t%s: %" PRIu64 "\n", label, error->count);
    }
}

static void write_thread(const CallSummary *summary, const ThreadTotals *thread,
                         const SummaryLayout *layout, GString *out)
{
    if (summary->is_by_thread)
        g_string_append_printf(out, " %s (%d), %" PRIu64 " events, %.1f%%",
                               thread->comm ?: "[unknown]", ABS(thread->tid), thread->events,
                               percent_of(thread->events, summary->events));
    else
        g_string_append_printf(out, " total, %" PRIu64 " events", thread->events);
    if (thread->major_faults)
        g_string_append_printf(out, ", %" PRIu64 " majfaults", thread->major_faults);
    if (thread->minor_faults)
        g_string_append_printf(out, ", %" PRIu64 " minfaults", thread->minor_faults);
    if (layout->shows_runtime)
        g_string_append_printf(out, ", %.3f msec", (double)thread->runtime / NS_PER_MS);
    text_add(out, "\n\n");
    if (!thread->calls->len)
        return;
    text_add(out, "   syscall               calls  errors     total       min       avg       max  "
                  "   stddev\n"
                  "                                          (msec)    (msec)    (msec)    (msec)  "
                  "      (%)\n"
                  "   ------------------ -------- ------- --------- --------- --------- --------- "
                  "----------\n");
    const guint count = shown_count(thread, layout);
    for (guint i = 0; i < count; i++)
        write_call(&g_array_index(thread->calls, CallTotals, i), layout, out);
    if (count < thread->calls->len)
        g_string_append_printf(out, "   ... and %u more\n", thread->calls->len - count);
    text_add(out, "\n\n");
}

static json_t *call_json(const CallTotals *call)
{
    json_t *errors = json_object();
    for (guint i = 0; call->errors && i < call->error_counts->len; i++) {
        const ErrorCount *error = &g_array_index(call->error_counts, ErrorCount, i);
        g_autofree char *label = error_label(error);
        json_object_set_new(errors, label, json_count(error->count));
    }
    return json_pack("{ss so so so}", "name", call->name, "count", json_count(call->calls),
                     "errors", errors, "time", json_stats(&call->time));
}

static json_t *thread_json(const CallSummary *summary, const ThreadTotals *thread,
                           const SummaryLayout *layout)
{
    json_t *calls = json_array();
    for (guint i = 0; i < shown_count(thread, layout); i++)
        json_array_append_new(calls, call_json(&g_array_index(thread->calls, CallTotals, i)));
    json_t *object =
        summary->is_by_thread
            ? json_pack("{ss? so? si}", "comm", thread->comm, "pid",
                        thread->pid < 0 ? NULL : json_integer(thread->pid), "tid", ABS(thread->tid))
            : json_object();
    json_object_update_new(object,
                           json_pack("{so so so so* so}", "events", json_count(thread->events),
                                     "minor_faults", json_count(thread->minor_faults),
                                     "major_faults", json_count(thread->major_faults), "runtime_ns",
                                     layout->shows_runtime ? json_count(thread->runtime) : NULL,
                                     "calls", calls));
    return object;
}

void call_summary_write(const CallSummary *summary, const SummaryLayout *layout, u64 lost,
                        GString *out)
{
    json_t *threads = layout->is_json ? json_array() : NULL;
    text_add(out, threads ? "" : "\n Summary of events:\n\n");
    FOR_EACH_POINTER(ThreadTotals, thread, summary->threads) {
        if (thread->events && threads)
            json_array_append_new(threads, thread_json(summary, thread, layout));
        else if (thread->events)
            write_thread(summary, thread, layout, out);
    }
    if (threads)
        json_text_document(
            out, json_pack("{so so}", "lost_samples", json_count(lost), "threads", threads));
}
