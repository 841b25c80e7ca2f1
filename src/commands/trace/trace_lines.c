#include "commands/trace/trace_lines.h"

#include "commands/trace/call_text.h"

enum { TIME_WIDTH = 10, DURATION_WIDTH = 6, CALL_WIDTH = 70, FRAME_INDENT = 39 };

void trace_lines_init(TraceLines *lines, const Session *session)
{
    lines->texts = frame_texts_new(session->catalog, false, NULL);
    lines->frames = g_new(Frame, STACK_CAPACITY);
    lines->most_frames = lines->most_frames ?: STACK_CAPACITY;
    catalog_set_detail(session->catalog,
                       DETAIL_SYMBOLS |
                           (session->options.naming.wants_jit_inlines ? DETAIL_INLINES : 0));
}

void trace_lines_clear(TraceLines *lines)
{
    frame_texts_free(lines->texts);
    g_free(lines->frames);
}

u32 trace_lines_load_stack(TraceLines *lines, Worker *worker, bool with_kernel)
{
    lines->first_frame = 0;
    lines->end_frame = worker && attr_has_stacks(&worker->event->attr)
                           ? worker_stack(worker, lines->frames, NULL).depth
                           : 0;
    while (!with_kernel && lines->first_frame < lines->end_frame &&
           lines->frames[lines->first_frame].cpu_mode == PERF_RECORD_MISC_KERNEL)
        lines->first_frame++;
    return lines->end_frame - lines->first_frame;
}

static const Location *location_of(TraceLines *lines, Frame frame)
{
    return frame_texts_get(lines->texts, frame, 0, FRAME_AS_NAME)->location;
}

/* A time of 0 is unknown. `call` is NULL for another event. */
static void begin_line(TraceLines *lines, const Tracee *tracee, u64 time, i32 cpu, const Call *call)
{
    const LineLayout *layout = lines->layout;
    GString *out = lines->out;
    lines->origin = lines->origin ?: time;
    if (!time) {
        text_padded(out, "?", TIME_WIDTH);
    } else if (layout->shows_full_time || time >= lines->origin) {
        text_milliseconds(out, time - (layout->shows_full_time ? 0 : lines->origin), TIME_WIDTH);
    } else { /* a call that began before the first to end */
        const size_t start = out->len;
        text_char(out, '-');
        text_milliseconds(out, lines->origin - time, 0);
        text_align(out, start, TIME_WIDTH);
    }
    if (layout->shows_cpu) {
        text_add(out, " [");
        text_zero_padded(out, (u32)MAX(cpu, 0), 3);
        text_char(out, ']');
    }
    if (call && call_is_complete(call)) {
        text_add(out, " (");
        text_milliseconds(out, time_between(call->start, call->end), DURATION_WIDTH);
        text_add(out, " ms): ");
    } else {
        text_add(out, lines->has_durations ? " (         ): " : " ");
    }
    if (layout->shows_comm) {
        text_add(out, tracee->comm ?: "[unknown]");
        text_char(out, '/');
    }
    text_signed(out, ABS(tracee->tid), 0);
    text_char(out, ' ');
}

static void end_line(TraceLines *lines)
{
    GString *out = lines->out;
    text_char(out, '\n');
    u64 shown = 0;
    for (u32 i = lines->first_frame; i < lines->end_frame; i++) {
        const Location *location = location_of(lines, lines->frames[i]);
        for (u32 level = 0; level < location->depth && shown++ < lines->most_frames; level++) {
            const Symbol *symbol = location->scopes[level].symbol;
            text_repeat(out, ' ', FRAME_INDENT);
            if (symbol)
                text_add(out, symbol->name);
            else
                g_string_append_printf(out, "[0x%" PRIx64 "]",
                                       frame_shown_offset(lines->frames[i]));
            if (location->binary->identity.kind != BINARY_MARK)
                g_string_append_printf(out, " (%s)",
                                       level + 1 < location->depth ? "inlined"
                                                                   : location->binary->long_name);
            text_char(out, '\n');
        }
    }
}

void trace_lines_write_call(TraceLines *lines, const Tracee *tracee)
{
    const Call *call = &tracee->call;
    GString *out = lines->out;
    begin_line(lines, tracee, call->start, call->cpu, call);
    const size_t start = out->len;
    text_add(out, call->start ? "" : " ... [continued]: ");
    call_write(call, out);
    text_repeat(out, ' ', CALL_WIDTH - (i64)(out->len - start));
    text_add(out, call->end ? " = " : call->syscall->never_returns ? " = ?" : " ...");
    if (call->end)
        call_write_result(call, out);
    end_line(lines);
}

/* "minfault [function+0x1a] => file@0x1000 (d.)" */
static void write_fault(TraceLines *lines, Worker *worker, bool is_major, GString *out)
{
    const Sample *sample = &worker->sample;
    const Frame frame = worker_sample_frame(worker);
    const Location *location = location_of(lines, frame);
    text_add(out, is_major ? "majfault [" : "minfault [");
    if (location_function(location))
        g_string_append_printf(out, "%s+0x%" PRIx64, location_function(location)->name,
                               place_symbol_offset(&(Place){.frame = frame, .location = location}));
    else
        g_string_append_printf(out, "0x%" PRIx64, sample->ip);
    text_add(out, "] => ");
    const Mapping *mapping =
        locator_mapping(&worker->stacks.locator, PERF_RECORD_MISC_USER, sample->address);
    if (mapping)
        g_string_append_printf(
            out, "%s@", catalog_binary(worker->session->catalog, mapping->binary)->long_name);
    g_string_append_printf(out, "0x%" PRIx64 " (%c%c)",
                           sample->address + (mapping ? mapping->to_offset : 0),
                           !mapping                 ? '?'
                           : mapping->is_executable ? 'x'
                                                    : 'd',
                           frame.cpu_mode == PERF_RECORD_MISC_KERNEL ? 'k' : '.');
}

static void write_fields(const Tracepoint *tracepoint, Bytes raw, GString *out)
{
    const size_t start = out->len;
    FOR_EACH(TraceField, field, tracepoint->fields) {
        if (g_str_has_prefix(field->name, "__probe_") || str_equal(field->name, "__syscall_nr"))
            continue;
        text_add(out, out->len > start ? ", " : "");
        text_untrusted(out, field->name);
        text_add(out, ": ");
        const Bytes text = trace_field_text(field, raw);
        if (field->is_string)
            quoted_write((const char *)text.data, text.size, out);
        else
            trace_field_print(field, raw, out);
    }
}

/* "system:name(field: value, ...)" */
static void write_tracepoint(const Worker *worker, bool uses_print_format, GString *out)
{
    const Tracepoint *tracepoint = session_tracepoint(worker->session, worker->event->index);
    text_add(out, worker->event->name);
    text_char(out, '(');
    if (tracepoint && worker->sample.raw.size)
        (uses_print_format ? tracepoint_print : write_fields)(tracepoint, worker->sample.raw, out);
    text_char(out, ')');
}

void trace_lines_write_event(TraceLines *lines, const Tracee *tracee, const OtherEvent *event)
{
    Worker *worker = event->worker;
    begin_line(lines, tracee, worker->sample.time, worker->sample.cpu, NULL);
    if (event->kind == OTHER_MINOR_FAULT || event->kind == OTHER_MAJOR_FAULT)
        write_fault(lines, worker, event->kind == OTHER_MAJOR_FAULT, lines->out);
    else
        write_tracepoint(worker, lines->layout->uses_print_format, lines->out);
    end_line(lines);
}
