#include "engine/source.h"

#include "base/os/resources.h"
#include "engine/trace_source.h"
#include "engine/window_scan.h"
#include "process/pending_records.h"

enum { MOST_HELD_WITHOUT_ROUNDS = 64 << 20 };
/* A slice of the time order must step over the earlier part of each batch that it shares. */
enum { MOST_IN_ORDERED_BATCH = 32 };

struct Source {
    Session *session;
    WindowScan *scan;
    TraceSource *trace; /* NULL unless an instruction trace is decoded */
    enum { PASS_ONLY, PASS_MODEL, PASS_SAMPLES, PASS_TRACE } pass;
    bool may_read_twice, trusts_rounds, is_timed, has_rounds;
    GArray *held, *ready; /* Batch */
    GArray *changes;
    u64 size_in_memory; /* of all batches so far */
    u64 most_held;      /* in bytes, while waiting for a round; 0 until it is needed */
    u64 last_moment, latest, latest_at_last_round;
    u64 watermark; /* every record up to this moment has been seen */
    u64 horizon;   /* of the last window */
};

static bool uses_rounds(const Source *source)
{
    return source->pass == PASS_ONLY && source->trusts_rounds;
}

static void start_scan(Source *source)
{
    const bool is_live = reader_progress(source->session->reader) < 0;
    window_scan_start(source->scan, is_live && uses_rounds(source));
}

Source *source_new(Session *session, bool any_order, bool only_samples)
{
    const ScanOptions options = {.header = session->header,
                                 .is_timed = header_is_timed(session->header),
                                 .most_in_batch = any_order ? G_MAXUINT32 : MOST_IN_ORDERED_BATCH};
    Source *source = g_new(Source, 1);
    *source = (Source){
        .session = session,
        .scan = window_scan_new(session->reader, session->pool, options),
        .trace = session->trace ? trace_source_new(session, only_samples) : NULL,
        .may_read_twice = any_order && reader_can_rewind(session->reader) && !session->trace,
        /* Arm SPE has late samples. The model is ready for them, but they would be
         * out of order. */
        .trusts_rounds = !reader_is_directory(session->reader) &&
                         (any_order || !reader_decodes_spe(session->reader)),
        .is_timed = options.is_timed,
        .held = ARRAY_OF(Batch),
        .ready = ARRAY_OF(Batch),
        .changes = pending_records_new(),
    };
    start_scan(source);
    return source;
}

static void drop_batches(Source *source)
{
    FOR_EACH(Batch, batch, source->held)
        g_bytes_unref(batch->block);
    g_array_set_size(source->held, 0);
}

void source_free(Source *source)
{
    window_scan_free(source->scan);
    g_clear_pointer(&source->trace, trace_source_free);
    drop_batches(source);
    g_array_unref(source->held);
    g_array_unref(source->ready);
    g_array_unref(source->changes);
    g_free(source);
}

/* FINISHED_ROUND promises only that no later record is older than the end of the previous round. */
static void end_round(Source *source)
{
    source->has_rounds = true;
    source->watermark = MAX(source->watermark, source->latest_at_last_round);
    source->latest_at_last_round = source->latest;
}

static void take_scan(void *context, Scan *scan)
{
    Source *source = context;
    FOR_EACH(Batch, batch, scan->batches) {
        if (batch->moment == MOMENT_UNKNOWN)
            batch->moment = batch->last_moment = source->last_moment;
        source->last_moment = batch->last_moment;
        source->latest = MAX(source->latest, batch->last_moment);
        source->size_in_memory += batch->block ? batch->size : 0;
        if (batch->ends_round && uses_rounds(source))
            end_round(source);
    }
    array_move(source->held, scan->batches);
    if (source->pass != PASS_SAMPLES) {
        record_stats_add_part(&source->session->stats, &scan->stats);
        array_move(source->changes, scan->changes);
    }
}

static void apply_change(void *context, const Record *record, u64 moment)
{
    Session *session = context;
    if (!model_apply(session->model, record, moment))
        record_stats_add_malformed(&session->stats, record);
}

/* Returns the horizon. */
static u64 release_batches(Source *source)
{
    guint kept = 0;
    u64 horizon = source->watermark;
    FOR_EACH(Batch, batch, source->held) {
        if (batch->last_moment <= source->watermark) {
            g_array_append_vals(source->ready, batch, 1);
        } else {
            horizon = MIN(horizon, batch->moment);
            g_array_index(source->held, Batch, kept++) = *batch;
        }
    }
    g_array_set_size(source->held, kept);
    return horizon;
}

static bool holds_too_much(Source *source)
{
    if (!source->most_held && source->size_in_memory) {
        const u64 share = resources_memory() / 4;
        source->most_held = MIN(share, MOST_HELD_WITHOUT_ROUNDS);
    }
    return source->size_in_memory > source->most_held;
}

/* perf writes the samples of --overwrite and of --off-cpu at the end, whatever the rounds say. */
static bool has_late_samples(const Session *session)
{
    FOR_EACH_POINTER(Event, event, session->header->events)
        if (event->attr.flags & ATTR_WRITE_BACKWARD ||
            (event->attr.type == PERF_TYPE_SOFTWARE &&
             event->attr.config == PERF_COUNT_SW_BPF_OUTPUT))
            return true;
    return reader_decodes_spe(session->reader) || session->trace;
}

/* After a loss, a process may have a thread whose start is not known. */
static bool may_drop_exited(const Source *source)
{
    const RecordStats *stats = &source->session->stats;
    return source->is_timed && uses_rounds(source) && !stats->lost_records &&
           !stats->lost_side_band && !has_late_samples(source->session);
}

Window source_next(Source *source)
{
    Session *session = source->session;
    Window window = {.batches = g_array_set_size(source->ready, 0)};
    if (source->pass == PASS_TRACE) {
        trace_source_next(source->trace, &window);
        return window;
    }
    window.is_last = !window_scan_finish(source->scan, take_scan, source);
    window.header_has_grown = reader_header_is_behind(session->reader);
    if (window.header_has_grown)
        session_update_header(session);
    session_progress(session, "Reading", reader_progress(session->reader));

    bool is_waiting =
        source->is_timed && !source->has_rounds && source->pass == PASS_ONLY && !window.is_last;
    if (is_waiting && source->may_read_twice && holds_too_much(source))
        source->pass = PASS_MODEL;
    if (window.is_last || !source->is_timed)
        source->watermark = UINT64_MAX;
    /* The first of two passes builds only the model. When it ends, rewind to read the samples. */
    if (source->pass == PASS_MODEL) {
        drop_batches(source);
        is_waiting = !window.is_last;
        if (window.is_last) {
            reader_rewind(session->reader);
            source->pass = PASS_SAMPLES;
            window.is_last = false;
        }
    }
    if (!window.is_last)
        start_scan(source);
    if (!is_waiting) {
        if (may_drop_exited(source))
            model_drop_exited(session->model, source->horizon);
        pending_records_apply(source->changes, source->watermark, apply_change, session);
        window.horizon.moment = source->horizon = release_batches(source);
        /* Records of that very moment may still come, but they follow these in the file. */
        window.horizon.position = source->held->len ? 0 : UINT64_MAX;
    }
    if (source->trace) {
        trace_source_hold(source->trace, window.batches);
        source->pass = window.is_last ? PASS_TRACE : source->pass;
        window.is_last = false;
    }
    return window;
}
