#include "ui/export/trace_events.h"

/* In bytes. Chrome's viewer holds a whole trace in one string. */
enum { VIEWER_LIMIT = 256 * MEGABYTE };

void trace_events_init(TraceEvents *events, Terminal *terminal)
{
    *events = (TraceEvents){.terminal = terminal,
                            .out = g_string_new("{\"traceEvents\":["),
                            .named = intern_table_new(sizeof(bool))};
}

void trace_events_clear(TraceEvents *events)
{
    g_string_free(events->out, true);
    intern_table_free(events->named);
}

GString *trace_event_begin(TraceEvents *events, char phase, i64 pid, i64 tid)
{
    GString *out = events->out;
    events->event_start = out->len;
    text_add(out, events->size ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    text_char(out, phase);
    text_add(out, "\",\"pid\":");
    text_signed(out, pid, 0);
    text_add(out, ",\"tid\":");
    text_signed(out, tid, 0);
    text_add(out, ",\"ts\":");
    return out;
}

void trace_event_end(TraceEvents *events)
{
    text_char(events->out, '}');
    events->size += events->out->len - events->event_start;
    terminal_write_if_full(events->terminal, events->out);
}

static void write_name(TraceEvents *events, i32 pid, i32 tid, const char *name, bool of_process)
{
    const i32 key[] = {of_process, pid, of_process ? 0 : tid};
    bool *is_named = intern(events->named, key, sizeof key);
    if (*is_named)
        return;
    *is_named = true;
    text_char(trace_event_begin(events, 'M', pid, tid), '0');
    json_text_members(events->out,
                      json_pack("{ss s{ss}}", "name", of_process ? "process_name" : "thread_name",
                                "args", "name", name));
    trace_event_end(events);
}

void trace_events_name_thread(TraceEvents *events, i32 pid, i32 tid, const char *name)
{
    write_name(events, pid, tid, name, true);
    write_name(events, pid, tid, name, false);
}

void trace_events_finish(TraceEvents *events, MessageFunction *note, const char *options)
{
    text_add(events->out, "\n]}\n");
    if (terminal_write(events->terminal, events->out) && events->size > VIEWER_LIMIT)
        note("note: at %" PRIu64 " MB, the trace is more than some viewers can open "
             "(ask for less with %s)",
             events->size / MEGABYTE, options);
}
