#include "engine/source.h"

#include "base/os/resources.h"
#include "process/pending_records.h"

enum { BATCH_SIZE = 128 << 10, WINDOW_SIZE = 4 << 20, MOST_HELD_WITHOUT_ROUNDS = 64 << 20 };

struct Source {
    Session *session;
    enum { PASS_ONLY, PASS_MODEL, PASS_SAMPLES } pass;
    bool may_read_twice, trusts_rounds, is_timed, has_rounds, has_ended;
    Batch open;
    GArray *held; /* Batch */
    GArray *changes;
    u64 position;
    u64 most_held; /* in bytes, while waiting for a round; 0 until it is needed */
    u64 latest, latest_at_last_round;
    u64 watermark; /* every record up to this moment has been seen */
    u64 horizon;
};

Source *source_new(Session *session, bool any_order)
{
    Source *source = g_new(Source, 1);
    *source = (Source){
        .session = session,
        .may_read_twice = any_order && reader_can_rewind(session->reader),
        /* A decoded hardware trace has late samples. The model is ready for them, but they would be
         * out of order. */
        .trusts_rounds = !reader_is_directory(session->reader) &&
                         (any_order || !reader_decodes_trace(session->reader)),
        .is_timed = header_is_timed(session->header),
        .held = ARRAY_OF(Batch),
        .changes = pending_records_new(),
    };
    return source;
}

static void close_batch(Source *source)
{
    if (source->open.block)
        g_array_append_val(source->held, source->open);
    source->open = (Batch){.last_moment = source->open.last_moment};
}

static void drop_batches(Source *source)
{
    close_batch(source);
    FOR_EACH(Batch, batch, source->held)
        g_bytes_unref(batch->block);
    g_array_set_size(source->held, 0);
}

void source_free(Source *source)
{
    drop_batches(source);
    g_array_unref(source->held);
    g_array_unref(source->changes);
    g_free(source);
}

static inline void add_to_batch(Source *source, const FramedRecord *next, u64 moment)
{
    const Record *record = &next->record;
    Batch *open = &source->open;
    if (G_UNLIKELY(record->bytes != open->end || next->block != open->block ||
                   moment < open->last_moment || open->end - open->at >= BATCH_SIZE ||
                   (next->was_compressed && record->offset != open->offset))) {
        close_batch(source);
        *open = (Batch){
            .block = g_bytes_ref(next->block),
            .at = record->bytes,
            .offset = record->offset,
            .position = source->position,
            .moment = moment,
            .was_compressed = next->was_compressed,
            .is_timed = source->is_timed,
        };
    }
    open->end = record->bytes + record->size;
    open->last_moment = moment;
}

static inline void note_record(Source *source, const Record *record, const Event *event, u64 moment)
{
    record_stats_add(&source->session->stats, source->session->header, record, event);
    if (G_LIKELY(record->type == PERF_RECORD_SAMPLE))
        return;
    /* A build id applies from the start of the recording, wherever its record is. */
    if (model_wants(record))
        pending_records_add(source->changes, record, record->type == RECORD_BUILD_ID ? 0 : moment);
}

/* FINISHED_ROUND promises only that no later record is older than the end of the previous round. */
static void end_round(Source *source)
{
    source->has_rounds = true;
    source->watermark = MAX(source->watermark, source->latest_at_last_round);
    source->latest_at_last_round = source->latest;
}

void source_scan(Source *source)
{
    Reader *reader = source->session->reader;
    const Header *header = source->session->header;
    const bool uses_rounds = source->pass == PASS_ONLY && source->trusts_rounds;
    const bool is_live = reader_progress(reader) < 0;
    const u64 window_end = source->position + WINDOW_SIZE;

    FramedRecord next;
    while (source->position < window_end) {
        if (!reader_next(reader, &next)) {
            source->has_ended = true;
            break;
        }
        const Record *record = &next.record;
        const Event *event = event_of_record(header, record);
        u64 moment = source->is_timed ? moment_of_record(record, event, source->open.last_moment)
                                      : source->position;
        source->latest = MAX(source->latest, moment);
        add_to_batch(source, &next, moment);
        if (source->pass != PASS_SAMPLES)
            note_record(source, record, event, moment);
        source->position += record->size;

        if (G_LIKELY(record->type < RECORD_ATTR))
            continue;
        bool is_round = record->type == RECORD_FINISHED_ROUND && uses_rounds;
        if (is_round)
            end_round(source);
        if ((is_round && is_live) || reader_header_is_behind(reader))
            break;
    }
    close_batch(source);
}

static void apply_change(void *context, const Record *record, u64 moment)
{
    Session *session = context;
    if (!model_apply(session->model, record, moment))
        record_stats_add_malformed(&session->stats, 1, record->offset);
}

static void apply_changes(Source *source)
{
    pending_records_apply(source->changes, source->watermark, apply_change, source->session);
}

static void release_batches(Source *source, GArray *ready)
{
    guint kept = 0;
    source->horizon = source->watermark;
    FOR_EACH(Batch, batch, source->held) {
        if (batch->last_moment <= source->watermark) {
            g_array_append_vals(ready, batch, 1);
        } else {
            source->horizon = MIN(source->horizon, batch->moment);
            g_array_index(source->held, Batch, kept++) = *batch;
        }
    }
    g_array_set_size(source->held, kept);
}

/* The first of two passes builds only the model. When it ends, rewind to read the samples. */
static void continue_model_pass(Source *source)
{
    drop_batches(source);
    source->pass = PASS_MODEL;
    if (!source->has_ended)
        return;
    source->watermark = UINT64_MAX;
    apply_changes(source);
    reader_rewind(source->session->reader);
    source->pass = PASS_SAMPLES;
    source->has_ended = false;
}

static bool holds_too_much(Source *source)
{
    if (!source->most_held) {
        const u64 share = resources_memory() / 4;
        source->most_held = MIN(share, MOST_HELD_WITHOUT_ROUNDS);
    }
    return source->position > source->most_held;
}

bool source_commit(Source *source, GArray *ready)
{
    Session *session = source->session;
    if (reader_header_is_behind(session->reader))
        session_update_header(session);
    session_progress(session, "Reading", reader_progress(session->reader));

    bool is_waiting_for_rounds =
        source->is_timed && !source->has_rounds && source->pass == PASS_ONLY && !source->has_ended;
    if (source->pass == PASS_MODEL ||
        (is_waiting_for_rounds && source->may_read_twice && holds_too_much(source))) {
        continue_model_pass(source);
    } else if (!is_waiting_for_rounds) {
        if (source->has_ended || !source->is_timed)
            source->watermark = UINT64_MAX;
        apply_changes(source);
        release_batches(source, ready);
    }
    return !source->has_ended;
}

u64 source_horizon(const Source *source)
{
    return source->horizon;
}
