#include "commands/trace/trace_lines.h"

#include "base/text.h"

#include <fcntl.h>

enum { TIME_WIDTH = 10, DURATION_WIDTH = 6, CALL_WIDTH = 70, FRAME_INDENT = 39 };

void trace_lines_init(TraceLines *lines, const Session *session)
{
    lines->texts = frame_texts_new(session->catalog, false, NULL);
    lines->frames = g_new(Frame, STACK_CAPACITY);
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
    return frame_texts_get(lines->texts, frame, 0, FRAME_AS_NAME).location;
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
    const u64 most = lines->layout->most_frames ?: STACK_CAPACITY;
    u64 shown = 0;
    for (u32 i = lines->first_frame; i < lines->end_frame; i++) {
        const Location *location = location_of(lines, lines->frames[i]);
        for (u32 level = 0; level < location->depth && shown++ < most; level++) {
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

static void write_quoted(const char *untrusted, size_t size, GString *out)
{
    text_char(out, '"');
    for (size_t start = 0, at = 0; at <= size; at++) {
        if (at < size && untrusted[at] != '"' && untrusted[at] != '\\')
            continue;
        text_untrusted_bytes(out, untrusted + start, at - start);
        text_char(out, at < size ? '\\' : '"');
        start = at;
    }
}

static void write_hex(u64 value, GString *out)
{
    text_add(out, "0x");
    text_hex(out, value, 0);
}

static void write_descriptor(i32 fd, const char *name, GString *out)
{
    if (fd == AT_FDCWD)
        text_add(out, "CWD");
    else
        text_signed(out, fd, 0);
    if (!name)
        return;
    text_char(out, '<');
    text_untrusted(out, name);
    text_char(out, '>');
}

static void write_argument(const Call *call, u32 index, GString *out)
{
    const Parameter *parameter = &call->syscall->parameters[index];
    const u64 value = call->arguments[index];
    const char *text = call->texts[index];
    switch (parameter->format) {
    case AS_FD:
        return write_descriptor((i32)value, text, out);
    case AS_TEXT:
        return text ? write_quoted(text, strlen(text), out) : write_hex(value, out);
    case AS_INT:
    case AS_STATUS:
        return text_signed(out, (i32)value, 0);
    case AS_UINT:
        return text_unsigned(out, (u32)value, 0);
    case AS_LONG:
        return text_signed(out, call->syscall->is_32_bit ? (i32)value : (i64)value, 0);
    case AS_WIDE:
        return text_signed(out, (i64)value, 0);
    case AS_SIZE:
        return text_unsigned(out, value, 0);
    case AS_OCTAL:
        return g_string_append_printf(out, "%#o", (u16)value);
    case AS_CONSTANTS:
        return constant_set_write(parameter->constants, (u32)value, out);
    default:
        return write_hex(value, out);
    }
}

static bool shows_argument(const Call *call, u32 index)
{
    enum { CREATES = 0x40, IS_TEMPORARY = 0x400000 };
    const Parameter *parameter = &call->syscall->parameters[index];
    /* Unless a file is to be made, its mode is whatever the register held. */
    if (parameter->format == AS_OCTAL && call->syscall->fd_effect == FD_EFFECT_OPEN &&
        parameter[-1].constants)
        return call->arguments[index - 1] & (CREATES | IS_TEMPORARY);
    return call->arguments[index] || parameter->format == AS_FD || parameter->format == AS_STATUS ||
           (parameter->constants && constant_set_names_zero(parameter->constants));
}

/* "name(parameter: value, ...)". Arguments of zero are left out, unless zero has a name. */
static void write_name_and_arguments(const Call *call, GString *out)
{
    text_add(out, call->syscall->name);
    text_char(out, '(');
    const size_t start = out->len;
    for (u32 i = 0; call->start && i < call->syscall->parameter_count; i++) {
        if (!shows_argument(call, i))
            continue;
        text_add(out, out->len > start ? ", " : "");
        text_add(out, call->syscall->parameters[i].name);
        text_add(out, ": ");
        write_argument(call, i, out);
    }
    text_char(out, ')');
}

static void write_result(const Call *call, GString *out)
{
    const Syscall *syscall = call->syscall;
    const u32 number = call_errno(call);
    const char *name = number ? errno_name(number, syscall->abi) : NULL;
    if (name)
        g_string_append_printf(out, "-1 %s (%s)", name, errno_description(number, syscall->abi));
    else if (number)
        g_string_append_printf(out, "-1 (errno %u)", number);
    else if (syscall->returns_address)
        write_hex(narrow((u64)call->result, syscall->is_32_bit ? 32 : 64, false), out);
    else
        text_signed(out, call->result, 0);
}

void trace_lines_write_call(TraceLines *lines, const Tracee *tracee)
{
    const Call *call = &tracee->call;
    GString *out = lines->out;
    begin_line(lines, tracee, call->start, call->cpu, call);
    const size_t start = out->len;
    text_add(out, call->start ? "" : " ... [continued]: ");
    write_name_and_arguments(call, out);
    text_repeat(out, ' ', CALL_WIDTH - (i64)(out->len - start));
    text_add(out, call->end ? " = " : call->syscall->never_returns ? " = ?" : " ...");
    if (call->end)
        write_result(call, out);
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
            write_quoted((const char *)text.data, text.size, out);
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
