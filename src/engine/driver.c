#include "engine/driver.h"

#include "base/file/file.h"
#include "base/lock.h"
#include "base/os/turns.h"
#include "engine/parallelism.h"
#include "engine/sample_completion.h"
#include "engine/slice.h"
#include "engine/source.h"

enum { FIRST_TEXT_SIZE = 16 << 10 }; /* a guess that keeps the first slices small */

/* What each worker has for reading records. */
typedef struct {
    Worker *worker;
    OrderSlice slice;
    RecordRun completed;
} Lane;

typedef struct {
    Session *session;
    const Visitor *visitor;
    Source *source;
    Window window;
    unsigned lane_count;
    Lane *lanes;
    _Atomic bool is_stopped, has_read_failed;

    /* For the ordered driver. */
    bool only_samples;
    SampleCompleter *completer; /* NULL if not needed */
    RunningThreads *running;    /* likewise */
    pthread_mutex_t lock;
    Slicer *slicer;
    _Atomic size_t text_size; /* what a record made in the last slice */
    Turns *completions, *flushes;
} Pass;

static void pass_init(Pass *pass, Session *session, const Visitor *visitor, bool any_order)
{
    const unsigned count = pool_size(session->pool);
    const bool completes = !visitor->skips_completion && sample_completion_is_needed(session);
    *pass = (Pass){
        .session = session,
        .visitor = visitor,
        .lane_count = count,
        .lanes = g_new(Lane, count),
        .only_samples = !visitor->wants_every_record && !visitor->wants_parallelism && !completes,
        .running = visitor->wants_parallelism ? running_threads_new(session) : NULL,
        .completer = completes ? sample_completer_new(session) : NULL,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .slicer = slicer_new(),
        .text_size = FIRST_TEXT_SIZE,
        .completions = turns_new(count),
        .flushes = turns_new(count),
    };
    for (unsigned i = 0; i < count; i++) {
        pass->lanes[i] = (Lane){.worker = worker_new(session, i), .completed = record_run_new()};
        slice_init(&pass->lanes[i].slice);
    }
    if (visitor->prepare)
        visitor->prepare(visitor->context);
    pass->source = source_new(session, any_order, pass->only_samples);
}

static void pass_clear(Pass *pass)
{
    source_free(pass->source);
    for (Lane *lane = pass->lanes; lane < pass->lanes + pass->lane_count; lane++) {
        record_stats_add_flaws(&pass->session->stats, &lane->worker->stats);
        worker_free(lane->worker);
        slice_clear(&lane->slice);
        record_run_clear(&lane->completed);
    }
    if (pass->has_read_failed)
        reader_note_failure(pass->session->reader);
    g_free(pass->lanes);
    g_clear_pointer(&pass->completer, sample_completer_free);
    g_clear_pointer(&pass->running, running_threads_free);
    slicer_free(pass->slicer);
    turns_free(pass->completions);
    turns_free(pass->flushes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

/* False if there are no more. */
static bool next_window(Pass *pass)
{
    if (pass->window.is_last || pass->is_stopped)
        return false;
    pass->window = source_next(pass->source);
    for (unsigned i = 0; i < pass->lane_count; i++)
        stack_reader_invalidate(&pass->lanes[i].worker->stacks);
    if (pass->window.header_has_grown && pass->visitor->prepare)
        pass->visitor->prepare(pass->visitor->context);
    return true;
}

static void end_window(const Pass *pass)
{
    const Visitor *visitor = pass->visitor;
    if (visitor->end_window && !pass->window.is_last)
        visitor->end_window(visitor->context, pass->session->pool);
}

static inline void visit_record(const Visitor *visitor, Worker *worker, const TimedRecord *timed)
{
    if ((timed->record.type == PERF_RECORD_SAMPLE || visitor->wants_every_record) &&
        worker_take(worker, timed) && visitor->visit)
        visitor->visit(visitor->context, worker);
}

/* Reads a batch that waits in its file into the lane. */
static bool load_batch(Pass *pass, const Lane *lane, Batch *batch)
{
    if (batch->block)
        return true;
    u8 *space = (u8 *)g_string_set_size(lane->slice.bytes, batch->size)->str;
    batch->at = space;
    if (file_read_part(batch->fd, batch->offset, space, batch->size))
        return true;
    pass->has_read_failed = true;
    return false;
}

static void visit_samples(const Pass *pass, Worker *worker, Batch batch)
{
    for (TimedRecord timed; batch_take(&batch, pass->session->header, true, &timed);) {
        batch_prefetch(&batch, timed.record.size);
        visit_record(pass->visitor, worker, &timed);
    }
}

static void visit_batch(void *context, size_t index, unsigned number)
{
    Pass *pass = context;
    const Visitor *visitor = pass->visitor;
    const Lane *lane = &pass->lanes[number];
    Batch batch = g_array_index(pass->window.batches, Batch, index);
    if (batch.has_samples && load_batch(pass, lane, &batch)) {
        if (visitor->visit_batch)
            visitor->visit_batch(visitor->context, lane->worker, batch);
        else
            visit_samples(pass, lane->worker, batch);
    }
    g_bytes_unref(batch.block);
}

void drive_unordered(Session *session, const Visitor *visitor)
{
    if (visitor->wants_parallelism || sample_completion_is_needed(session)) {
        drive_ordered(session, visitor);
        return;
    }
    g_auto(Pass) pass;
    pass_init(&pass, session, visitor, true);
    while (next_window(&pass)) {
        pool_run(session->pool, visit_batch, &pass, pass.window.batches->len);
        end_window(&pass);
    }
}

static void list_completed(Lane *lane)
{
    g_ptr_array_set_size(lane->slice.records, 0);
    FOR_EACH(TimedRecord, timed, lane->completed.records)
        g_ptr_array_add(lane->slice.records, timed);
}

static bool cut_slice(Pass *pass, OrderSlice *slice)
{
    LOCK_SCOPE(&pass->lock);
    return !pass->is_stopped && slicer_take(pass->slicer, pass->text_size, slice);
}

/* Fills in what depends on earlier records, so the slices take turns. */
static void complete_slice(const Pass *pass, Lane *lane)
{
    turn_wait(pass->completions, lane->slice.number);
    FOR_EACH_POINTER(TimedRecord, timed, lane->slice.records) {
        if (pass->running)
            running_threads_follow(pass->running, timed);
        if (pass->completer)
            sample_completer_add(pass->completer, timed, &lane->completed);
    }
    turn_end(pass->completions, lane->slice.number);
    if (pass->completer)
        list_completed(lane);
}

/* Puts the next slice's records in the lane. False if the window has no more. */
static bool take_slice(Pass *pass, Lane *lane)
{
    OrderSlice *slice = &lane->slice;
    slice_release(slice);
    record_run_empty(&lane->completed);
    if (!cut_slice(pass, slice))
        return false;
    if (!slice_merge(slice, pass->session->header, pass->only_samples))
        pass->has_read_failed = true;
    if (pass->completer || pass->running)
        complete_slice(pass, lane);
    return true;
}

/* Puts the samples whose deferred call chains never came in the lane. */
static void take_leftovers(Pass *pass, Lane *lane)
{
    record_run_empty(&lane->completed);
    if (pass->completer)
        sample_completer_finish(pass->completer, &lane->completed);
    list_completed(lane);
}

static void flush(Pass *pass, Worker *worker)
{
    const Visitor *visitor = pass->visitor;
    if (visitor->flush && !pass->is_stopped && !visitor->flush(visitor->context, worker))
        pass->is_stopped = true;
}

/* Visits records from `first` on, until there is a slice's worth of text. Returns the next. */
static guint visit_records(Pass *pass, Worker *worker, const OrderSlice *slice, guint first)
{
    const TimedRecord *const *timed = (const TimedRecord *const *)slice->records->pdata;
    const guint count = pass->is_stopped ? 0 : slice->records->len;
    guint i = first;
    for (; i < count && (i == first || worker->out.len < slice->most_text); i++) {
        if (i + 1 < count)
            sample_prefetch(timed[i + 1]->record.bytes, timed[i + 1]->record.size);
        visit_record(pass->visitor, worker, timed[i]);
    }
    if (i > first)
        pass->text_size = (pass->text_size + worker->out.len / (i - first)) / 2;
    return i;
}

/* It must be the slice's turn. Its records before `next` have been visited. */
static void finish_slice(Pass *pass, Worker *worker, const OrderSlice *slice, guint next)
{
    if (next)
        flush(pass, worker);
    while (next < slice->records->len && !pass->is_stopped) {
        next = visit_records(pass, worker, slice, next);
        flush(pass, worker);
    }
}

static void visit_slices(void *context, G_GNUC_UNUSED size_t index, unsigned number)
{
    Pass *pass = context;
    const bool is_sequential = pass->visitor->is_sequential;
    Lane *lane = &pass->lanes[number];
    Worker *worker = is_sequential ? pass->lanes->worker : lane->worker;
    while (take_slice(pass, lane)) {
        const guint next = is_sequential ? 0 : visit_records(pass, worker, &lane->slice, 0);
        turn_wait(pass->flushes, lane->slice.number);
        finish_slice(pass, worker, &lane->slice, next);
        turn_end(pass->flushes, lane->slice.number);
    }
}

/* False once the visitor has seen enough. */
static bool preview(Pass *pass)
{
    const Visitor *visitor = pass->visitor;
    Worker *worker = pass->lanes->worker;
    const MalformedRecords counted = worker->stats.malformed;
    bool wants_more = true;
    FOR_EACH(Batch, each, pass->window.batches) {
        Batch batch = *each;
        if (!wants_more || !batch.has_samples || !load_batch(pass, pass->lanes, &batch))
            continue;
        for (TimedRecord timed;
             wants_more && batch_take(&batch, pass->session->header, true, &timed);)
            wants_more = !worker_take(worker, &timed) || visitor->preview(visitor->context, worker);
    }
    worker->stats.malformed = counted;
    return wants_more;
}

/* Each worker merges a slice, visits it, and waits for its turn to flush it. */
void drive_ordered(Session *session, const Visitor *visitor)
{
    g_auto(Pass) pass;
    pass_init(&pass, session, visitor, false);
    bool previews = visitor->preview && pass.lane_count > 1 && !pass.completer;
    while (next_window(&pass)) {
        previews = previews && preview(&pass);
        slicer_add(pass.slicer, &pass.window, pass.only_samples);
        pool_run(session->pool, visit_slices, &pass, pass.lane_count);
        end_window(&pass);
    }
    take_leftovers(&pass, pass.lanes);
    finish_slice(&pass, pass.lanes->worker, &pass.lanes->slice, 0);
    flush(&pass, pass.lanes->worker);
}

struct SampleIterator {
    Pass pass;
    guint taken;
    bool is_last;
};

SampleIterator *sample_iterator_new(Session *session)
{
    static const Visitor no_visitor;
    SampleIterator *iterator = g_new0(SampleIterator, 1);
    pass_init(&iterator->pass, session, &no_visitor, false);
    iterator->pass.text_size = 0; /* it makes no text */
    return iterator;
}

void sample_iterator_free(SampleIterator *iterator)
{
    pass_clear(&iterator->pass);
    g_free(iterator);
}

static void refill(SampleIterator *iterator)
{
    Pass *pass = &iterator->pass;
    iterator->taken = 0;
    while (!take_slice(pass, pass->lanes)) {
        if (!next_window(pass)) {
            take_leftovers(pass, pass->lanes);
            iterator->is_last = true;
            return;
        }
        slicer_add(pass->slicer, &pass->window, pass->only_samples);
    }
}

Worker *sample_iterator_next(SampleIterator *iterator)
{
    const Lane *lane = iterator->pass.lanes;
    for (;; refill(iterator)) {
        while (iterator->taken < lane->slice.records->len) {
            const TimedRecord *next = lane->slice.records->pdata[iterator->taken++];
            if (next->record.type == PERF_RECORD_SAMPLE && worker_take(lane->worker, next))
                return lane->worker;
        }
        if (iterator->is_last)
            return NULL;
    }
}
