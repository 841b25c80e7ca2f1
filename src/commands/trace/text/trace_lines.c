#include "commands/trace/text/trace_lines.h"

#include "base/text.h"
#include "commands/trace/text/call_text.h"
#include "system/host.h"

enum { TIME_WIDTH = 10, EVENT_WIDTH = 22, DURATION_WIDTH = 6, FRAME_INDENT = 39 };

void trace_lines_init(TraceLines *lines, const Session *session)
{
    lines->texts = frame_texts_new(session->catalog, false, NULL);
    lines->swap = session->header->swap;
    const bool is_this_kernel =
        session->options.is_own ||
        g_strcmp0(header_string(session->header, FEATURE_OS_RELEASE), host_release()) == 0;
    lines->fields = (TracepointStyle){
        .layout = lines->layout,
        .enums = is_this_kernel ? kernel_enums_new() : NULL,
        .syscalls = syscall_table_new(session->machine, false),
        .word_size = arch_name_is_64_bit(session->machine) ? sizeof(u64) : sizeof(u32)};
    lines->frames = g_new(Frame, STACK_CAPACITY);
    catalog_set_detail(session->catalog,
                       DETAIL_SYMBOLS |
                           (session->options.naming.wants_jit_inlines ? DETAIL_INLINES : 0));
}

void trace_lines_clear(TraceLines *lines)
{
    frame_texts_free(lines->texts);
    g_clear_pointer(&lines->fields.enums, kernel_enums_free);
    syscall_table_free(lines->fields.syscalls);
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

/* A time of 0 is unknown. */
static void write_time(const TraceLines *lines, u64 time)
{
    const bool is_full = lines->layout->shows_full_time;
    GString *out = lines->out;
    if (!time) {
        text_padded(out, "?", TIME_WIDTH);
    } else if (is_full || time >= lines->origin) {
        text_milliseconds(out, time - (is_full ? 0 : lines->origin), TIME_WIDTH);
    } else { /* a call that began before the first to end */
        const size_t start = out->len;
        text_char(out, '-');
        text_milliseconds(out, lines->origin - time, 0);
        text_align(out, start, TIME_WIDTH);
    }
    text_char(out, ' ');
}

/* `call` is NULL for another event. */
static void begin_line(TraceLines *lines, const Tracee *tracee, u64 time, i32 cpu, const Call *call)
{
    const LineLayout *layout = lines->layout;
    GString *out = lines->out;
    lines->origin = lines->origin ?: time;
    if (layout->shows_time)
        write_time(lines, time);
    if (layout->shows_cpu) {
        text_char(out, '[');
        text_zero_padded(out, (u32)MAX(cpu, 0), 3);
        text_add(out, "] ");
    }
    if (layout->shows_duration && call && call_is_complete(call)) {
        text_char(out, '(');
        text_milliseconds(out, time_between(call->start, call->end), DURATION_WIDTH);
        text_add(out, " ms): ");
    } else if (layout->shows_duration && lines->has_durations) {
        text_add(out, "(         ): ");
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

void trace_lines_write_call(TraceLines *lines, const Tracee *tracee)
{
    const Call *call = &tracee->call;
    begin_line(lines, tracee, call->start, call->cpu, call);
    call_write(tracee, lines->layout, lines->swap, lines->out);
    end_line(lines);
}

/* "minfault [function+0x1a] => file@0x1000 (d.)" */
static void write_fault(TraceLines *lines, Worker *worker, bool is_major, GString *out)
{
    const Sample *sample = &worker->sample;
    const Frame frame = worker_sample_frame(worker);
    const Location *location = location_of(lines, frame);
    text_add(out, is_major ? "majfault [" : "minfault [");
    if (lines->layout->shows_binaries)
        g_string_append_printf(out, "%s@", location->binary->long_name);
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

/* "system:name(field: value, ...)" */
static void write_tracepoint(const Worker *worker, const TracepointStyle *style, GString *out)
{
    const Tracepoint *tracepoint = session_tracepoint(worker->session, worker->event->index);
    text_add(out, worker->event->name);
    text_char(out, '(');
    if (tracepoint && worker->sample.raw.size && style->layout->uses_print_format)
        tracepoint_print(tracepoint, worker->sample.raw, out);
    else if (tracepoint && worker->sample.raw.size)
        fields_write(tracepoint, worker->sample.raw, style, out);
    text_char(out, ')');
}

void trace_lines_write_event(TraceLines *lines, const Tracee *tracee, const OtherEvent *event)
{
    Worker *worker = event->worker;
    begin_line(lines, tracee, worker->sample.time, worker->sample.cpu, NULL);
    if (event->kind == OTHER_MINOR_FAULT || event->kind == OTHER_MAJOR_FAULT)
        write_fault(lines, worker, event->kind == OTHER_MAJOR_FAULT, lines->out);
    else
        write_tracepoint(worker, &lines->fields, lines->out);
    end_line(lines);
}

void trace_lines_write_sample(TraceLines *lines, const Tracee *tracee, const Worker *worker)
{
    const Sample *sample = &worker->sample;
    const Tracepoint *tracepoint = session_tracepoint(worker->session, worker->event->index);
    text_padded(lines->out, tracepoint->name, EVENT_WIDTH);
    text_char(lines->out, ' ');
    text_milliseconds(lines->out, sample->time, TIME_WIDTH);
    g_string_append_printf(lines->out, " %s %d/%d [%d]\n", tracee->comm ?: "[unknown]", sample->pid,
                           sample->tid, sample->cpu);
}
