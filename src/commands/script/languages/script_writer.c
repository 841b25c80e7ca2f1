#include "commands/script/languages/script_writer.h"

#include "commands/script/sample_facts.h"
#include "fields/place_text.h"

static void describe_frame(ScriptWriter *writer, const SentFrame *sent, Frame frame, bool inlines)
{
    const Location *location = sent->location;
    const Symbol *function = location_function(location);
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (u32 level = inlines ? 0 : location->depth - 1; level < location->depth; level++) {
        const Symbol *symbol =
            inlines ? location->scopes[level].symbol : location_sampled_function(location);
        g_ptr_array_add(functions, symbol ? (void *)symbol->name : NULL);
    }
    const ScriptFrame described = {
        .key = sent->key,
        .binary = frame.binary ? location->binary->long_name : NULL,
        .build_id = location->binary->identity.build_id,
        .start = function ? function->start : 0,
        .size = function ? function->size : 0,
        .offset =
            function ? place_symbol_offset(&(Place){.frame = frame, .location = location}) : 0,
        .binding = function && binary_is_file(location->binary) ? symbol_binding(function) : -1,
        .functions = functions,
        .line = writer->detail.has_code ? location->scopes : NULL,
        .instruction = writer->detail.has_code
                           ? instruction_bytes(location->binary, frame.offset, 0)
                           : (Bytes){0},
    };
    writer->encoding->write_frame(&described, writer->frames_out);
}

const SentFrame *script_writer_frame(ScriptWriter *writer, const Worker *worker, Frame frame,
                                     bool inlines)
{
    const struct {
        Frame frame;
        u64 inlines;
    } key = {.frame = frame, .inlines = inlines};
    SentFrame *sent = intern(writer->frames, &key, sizeof key);
    if (G_UNLIKELY(!sent->location)) {
        *sent = (SentFrame){.location = frame_locate(&frame, worker->session->catalog),
                            .key = (u64)intern_values(writer->frames)->len * MOST_THREADS +
                                   worker->number};
        describe_frame(writer, sent, frame, inlines);
    }
    return sent;
}

u32 script_writer_chain(ScriptWriter *writer, Worker *worker)
{
    const Attr *attr = &worker->current->event->attr;
    if (!attr_has_stacks(attr))
        return 0;
    const bool inlines = choice_or(writer->detail.inlines, attr_copies_stacks(attr));
    const Stack stack = worker_recorded_stack(worker, writer->stack, writer->addresses);
    worker_count_cut(worker, &stack);
    for (u32 i = 0; i < stack.depth; i++) {
        writer->chain[i][0] = stack.addresses[i];
        writer->chain[i][1] = script_writer_frame(writer, worker, stack.frames[i], inlines)->key;
    }
    return stack.depth;
}

const Tracepoint *script_sample_tracepoint(const Worker *worker)
{
    return worker->event == worker->current->event
               ? session_tracepoint(worker->session, worker->event->index)
               : NULL;
}

bool script_field_is_text(const TraceField *field, Bytes raw)
{
    if (field->is_text || !field->is_string)
        return field->is_text;
    const Bytes bytes = trace_field_bytes(field, raw);
    const size_t length = trace_field_text(field, raw).size;
    for (size_t i = 0; i < length; i++)
        if (!g_ascii_isprint(bytes.data[i]))
            return false;
    return length && length + 1 == bytes.size;
}
