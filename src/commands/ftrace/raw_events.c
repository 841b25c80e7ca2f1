#include "commands/ftrace/raw_events.h"

#include "base/file/file.h"
#include "events/tracepoint/trace_binding.h"
#include "system/tracefs.h"

#define RETURN_EVENT "ftrace:funcgraph_exit"
#define ANY_EVENT "ftrace:print" /* which every kernel has */

typedef struct {
    RawEvents *events;
    u64 type;
    TraceField function, called_at, returned_at, too_deep;
    bool were_too_deep;
    CallVisitor *visit;
    void *context;
} Returns;

static bool bind_field(int tracefs, const char *tracepoint, const char *name, TraceField *field,
                       GError **error)
{
    return trace_bind_live_field(tracefs, tracepoint, name, field) ||
           fail(error, ERROR_UNSUPPORTED, "this kernel's %s has no field '%s'", tracepoint, name);
}

bool raw_events_open(RawEvents *events, const FtraceRun *run, GError **error)
{
    const Tracer *tracer = &run->tracer;
    g_autofree char *page_kb = tracer_read(tracer, "buffer_subbuf_size_kb");
    const size_t page_size =
        (size_t)g_ascii_strtoull(page_kb ?: "", NULL, 10) << 10 ?: (size_t)getpagesize();
    *events = (RawEvents){.pipes = ARRAY_OF(int),
                          .page = g_malloc(page_size),
                          .page_size = page_size,
                          .most_pages = 2 * (run->buffer_size / page_size + 2),
                          .long_size = trace_page_long_size(tracer->tracefs)};
    FOR_EACH(int, cpu, run->measurement.target.cpus) {
        g_autofree char *file = g_strdup_printf("per_cpu/cpu%d/trace_pipe_raw", *cpu);
        const int fd = tracer_open_pipe(tracer, file, error);
        if (fd < 0)
            return false;
        g_array_append_val(events->pipes, fd);
    }
    return bind_field(tracer->tracefs, ANY_EVENT, "common_type", &events->type, error) &&
           bind_field(tracer->tracefs, ANY_EVENT, "common_pid", &events->tid, error);
}

void raw_events_clear(RawEvents *events)
{
    if (!events->pipes)
        return;
    FOR_EACH(int, fd, events->pipes)
        close(*fd);
    g_array_unref(events->pipes);
    g_free(events->page);
}

void raw_events_read(RawEvents *events, TraceEventVisitor *visit, void *context)
{
    for (events->cpu_index = 0; events->cpu_index < events->pipes->len; events->cpu_index++) {
        const int fd = g_array_index(events->pipes, int, events->cpu_index);
        for (u64 i = 0; i < events->most_pages && read(fd, events->page, events->page_size) > 0;
             i++)
            trace_page_visit(events->page, events->long_size, visit, context);
    }
}

/* From the format, as ftrace's own events have no `id` file. */
u64 raw_event_type(int tracefs, const char *tracepoint)
{
    g_autoptr(GBytes) format = tracefs_read_event_file(tracefs, tracepoint, "format");
    const char *line = strstr((const char *)bytes_view(format).data ?: "", "\nID:");
    return line ? g_ascii_strtoull(line + strlen("\nID:"), NULL, 10) : 0;
}

static void visit_return(void *context, G_GNUC_UNUSED u64 time, Bytes raw)
{
    Returns *returns = context;
    if (!raw.size || trace_field_number(&returns->events->type, raw) != returns->type)
        return;
    returns->were_too_deep |= trace_field_number(&returns->too_deep, raw) != 0;
    returns->visit(returns->context, trace_field_number(&returns->function, raw),
                   time_between(trace_field_number(&returns->called_at, raw),
                                trace_field_number(&returns->returned_at, raw)));
}

static DrainResult drain_returns(void *context)
{
    raw_events_read(((Returns *)context)->events, visit_return, context);
    return DRAIN_CAUGHT_UP;
}

bool raw_events_time_calls(Invocation *invocation, FtraceOptions *options, CallVisitor *visit,
                           void *context, u64 *lost, GError **error)
{
    g_auto(FtraceRun) run = {0};
    g_auto(RawEvents) events = {0};
    if (!ftrace_run_open(&run, invocation, options, error) ||
        !raw_events_open(&events, &run, error))
        return false;
    const int tracefs = run.tracer.tracefs;
    Returns returns = {.events = &events,
                       .type = raw_event_type(tracefs, RETURN_EVENT),
                       .visit = visit,
                       .context = context};
    if (!bind_field(tracefs, RETURN_EVENT, "func", &returns.function, error) ||
        !bind_field(tracefs, RETURN_EVENT, "calltime", &returns.called_at, error) ||
        !bind_field(tracefs, RETURN_EVENT, "rettime", &returns.returned_at, error) ||
        !bind_field(tracefs, RETURN_EVENT, "overrun", &returns.too_deep, error) ||
        !ftrace_run_to_end(&run, drain_returns, &returns, error))
        return false;
    if (returns.were_too_deep)
        terminal_say("warning: some calls were nested too deeply for the kernel to trace them");
    *lost = run.lost;
    return true;
}
