#include "engine/trace_source.h"

#include "base/sort.h"
#include "perfdata/pack.h"

struct TraceSource {
    Session *session;
    bool only_samples, is_timed, has_started;
    GArray *held; /* the file's batches */
    guint next_held;
    GArray *out;
    u64 position; /* of the next record; those of the trace come after all the file's */
};

TraceSource *trace_source_new(Session *session, bool only_samples)
{
    TraceSource *source = g_new(TraceSource, 1);
    *source = (TraceSource){.session = session,
                            .only_samples = only_samples,
                            .is_timed = header_is_timed(session->header),
                            .held = ARRAY_OF(Batch)};
    return source;
}

void trace_source_free(TraceSource *source)
{
    hardware_trace_stop(source->session->trace);
    for (guint i = source->next_held; i < source->held->len; i++)
        g_bytes_unref(g_array_index(source->held, Batch, i).block);
    g_array_unref(source->held);
    g_free(source);
}

void trace_source_hold(TraceSource *source, GArray *batches)
{
    FOR_EACH(Batch, batch, batches) {
        g_autoptr(GBytes) block = batch->block;
        source->position = MAX(source->position, batch->position + batch->size);
        if (source->only_samples && !batch->has_samples)
            continue;
        /* A pipe's block is mostly trace, which must not stay in memory. */
        if (block) {
            batch->block =
                pack_into_block(g_byte_array_append(g_byte_array_new(), batch->at, batch->size));
            batch->at = bytes_view(batch->block).data;
        }
        g_array_append_vals(source->held, batch, 1);
    }
    g_array_set_size(batches, 0);
}

static void add_records(void *context, const TraceRecords *records)
{
    TraceSource *source = context;
    const u64 position = source->position, size = records->bytes.size;
    ARRAY_ADD(Batch, source->out, .moment = records->time, .last_moment = records->last_time,
              .position = position, .block = g_bytes_ref(records->block), .at = records->bytes.data,
              .fd = -1, .size = (u32)size, .count = records->count, .has_samples = true,
              .was_compressed = true, .is_timed = source->is_timed, .is_synthesized = true);
    source->position += size;
}

void trace_source_next(TraceSource *source, Window *window)
{
    Session *session = source->session;
    if (!source->has_started)
        ARRAY_SORT_BY(Batch, moment, source->held);
    source->has_started = true;
    source->out = window->batches;
    const TraceStep step = hardware_trace_next(session->trace, add_records, source);
    if (step.has_read_failed)
        reader_note_failure(session->reader);
    session_progress(session, "Decoding the trace", step.progress);

    window->is_last = step.has_ended;
    window->horizon = (OrderKey){.moment = step.has_ended ? UINT64_MAX : step.horizon,
                                 .position = source->position};
    for (; source->next_held < source->held->len; source->next_held++) {
        const Batch *batch = &g_array_index(source->held, Batch, source->next_held);
        if (batch->moment > window->horizon.moment)
            break;
        g_array_append_vals(window->batches, batch, 1);
    }
}
