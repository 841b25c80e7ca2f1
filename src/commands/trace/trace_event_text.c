#include "commands/trace/trace_event_text.h"

#include "base/text.h"
#include "commands/trace/call_text.h"
#include "ui/recording/frame_text.h"

enum { FRAME_INDENT = 39 };

struct TraceStacks {
    const Catalog *catalog;
    FrameTexts *texts;
    u64 most_frames;
    u32 first, end;
    Frame frames[STACK_CAPACITY];
};

TraceStacks *trace_stacks_new(const Session *session, u64 most_frames)
{
    TraceStacks *stacks = g_new0(TraceStacks, 1);
    stacks->catalog = session->catalog;
    stacks->texts = frame_texts_new(session->catalog, false, NULL);
    stacks->most_frames = most_frames ?: STACK_CAPACITY;
    catalog_set_detail(session->catalog,
                       DETAIL_SYMBOLS |
                           (session->options.naming.wants_jit_inlines ? DETAIL_INLINES : 0));
    return stacks;
}

void trace_stacks_free(TraceStacks *stacks)
{
    frame_texts_free(stacks->texts);
    g_free(stacks);
}

u32 trace_stacks_load(TraceStacks *stacks, Worker *worker, bool with_kernel)
{
    stacks->first = 0;
    stacks->end = worker && attr_has_stacks(&worker->event->attr)
                      ? worker_stack(worker, stacks->frames, NULL).depth
                      : 0;
    while (!with_kernel && stacks->first < stacks->end &&
           stacks->frames[stacks->first].cpu_mode == PERF_RECORD_MISC_KERNEL)
        stacks->first++;
    return stacks->end - stacks->first;
}

static const Location *location_of(TraceStacks *stacks, Frame frame)
{
    return frame_texts_get(stacks->texts, frame, 0, FRAME_AS_NAME)->location;
}

void trace_stacks_write(TraceStacks *stacks, GString *out)
{
    u64 lines = 0;
    for (u32 i = stacks->first; i < stacks->end; i++) {
        const Location *location = location_of(stacks, stacks->frames[i]);
        for (u32 level = 0; level < location->depth && lines++ < stacks->most_frames; level++) {
            const Symbol *symbol = location->scopes[level].symbol;
            text_repeat(out, ' ', FRAME_INDENT);
            if (symbol)
                text_add(out, symbol->name);
            else
                g_string_append_printf(out, "[0x%" PRIx64 "]",
                                       frame_shown_offset(stacks->frames[i]));
            if (location->binary->identity.kind != BINARY_MARK)
                g_string_append_printf(out, " (%s)",
                                       level + 1 < location->depth ? "inlined"
                                                                   : location->binary->long_name);
            text_char(out, '\n');
        }
    }
}

void trace_fault_write(TraceStacks *stacks, Worker *worker, bool is_major, GString *out)
{
    const Sample *sample = &worker->sample;
    const Frame frame = worker_sample_frame(worker);
    const Location *location = location_of(stacks, frame);
    text_add(out, is_major ? "majfault [" : "minfault [");
    if (location_function(location))
        g_string_append_printf(out, "%s+0x%" PRIx64, location_function(location)->name,
                               place_symbol_offset(&(Place){frame, location}));
    else
        g_string_append_printf(out, "0x%" PRIx64, sample->ip);
    text_add(out, "] => ");
    const Mapping *mapping =
        locator_mapping(&worker->stacks.locator, PERF_RECORD_MISC_USER, sample->address);
    if (mapping)
        g_string_append_printf(out, "%s@",
                               catalog_binary(stacks->catalog, mapping->binary)->long_name);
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

void trace_event_write(const Worker *worker, bool uses_print_format, GString *out)
{
    const Tracepoint *tracepoint = session_tracepoint(worker->session, worker->event->index);
    text_add(out, worker->event->name);
    text_char(out, '(');
    if (tracepoint && worker->sample.raw.size)
        (uses_print_format ? tracepoint_print : write_fields)(tracepoint, worker->sample.raw, out);
    text_char(out, ')');
}
