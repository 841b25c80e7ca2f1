#include "engine/driver.h"

#include "base/lock.h"
#include "engine/merger.h"
#include "engine/source.h"

enum { SLICE_SIZE = 96, RUN_SIZE = 64 * SLICE_SIZE };

typedef struct {
    Session *session;
    const Visitor *visitor;
    Source *source;
    GPtrArray *workers;
    GArray *batches;

    /* For the ordered driver. */
    Merger *merger;
    bool source_has_ended;
    const GArray *records;
    pthread_mutex_t lock;
    pthread_cond_t slice_flushed;
    size_t next_slice; /* the slice that is to be flushed next */
    bool is_stopped;
} Pass;

static void pass_init(Pass *pass, Session *session, const Visitor *visitor, bool any_order)
{
    *pass = (Pass){
        .session = session,
        .visitor = visitor,
        .source = source_new(session, any_order),
        .workers = POINTERS_FREED_BY(worker_free),
        .batches = ARRAY_OF(Batch),
        .merger = any_order ? NULL : merger_new(session, !visitor->skips_completion),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .slice_flushed = PTHREAD_COND_INITIALIZER,
    };
    for (unsigned i = 0; i < pool_size(session->pool); i++)
        g_ptr_array_add(pass->workers, worker_new(session, i));
    if (visitor->prepare)
        visitor->prepare(visitor->context);
}

static void pass_clear(Pass *pass)
{
    RecordStats *stats = &pass->session->stats;
    FOR_EACH_POINTER(Worker, worker, pass->workers) {
        record_stats_add_malformed(stats, worker->stats.malformed,
                                   worker->stats.first_malformed_offset);
        stats->cut_stacks += worker->stats.cut_stacks;
    }
    g_ptr_array_unref(pass->workers);
    g_array_unref(pass->batches);
    g_clear_pointer(&pass->merger, merger_free);
    source_free(pass->source);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

/* Puts the next window's batches in `pass->batches`. False if it is the last. */
static bool commit(Pass *pass)
{
    bool header_grows = reader_header_is_behind(pass->session->reader);
    g_array_set_size(pass->batches, 0);
    bool has_more = source_commit(pass->source, pass->batches);
    FOR_EACH_POINTER(Worker, worker, pass->workers)
        stack_reader_invalidate(&worker->stacks);
    if (header_grows && pass->visitor->prepare)
        pass->visitor->prepare(pass->visitor->context);
    return has_more;
}

static inline void visit_record(const Visitor *visitor, Worker *worker, const TimedRecord *timed)
{
    if ((timed->record.type == PERF_RECORD_SAMPLE || visitor->wants_every_record) &&
        worker_take(worker, timed) && visitor->visit)
        visitor->visit(visitor->context, worker);
}

static void visit_batch(void *context, size_t index, unsigned number)
{
    const Pass *pass = context;
    Batch batch = g_array_index(pass->batches, Batch, index);
    for (TimedRecord timed; batch_take(&batch, pass->session->header, &timed);)
        visit_record(pass->visitor, pass->workers->pdata[number], &timed);
    g_bytes_unref(batch.block);
}

void drive_unordered(Session *session, const Visitor *visitor)
{
    if (sample_completion_is_needed(session->header)) {
        drive_ordered(session, visitor);
        return;
    }
    g_auto(Pass) pass;
    pass_init(&pass, session, visitor, true);
    source_scan(pass.source);
    for (bool has_more = true; has_more;) {
        has_more = commit(&pass);
        pool_start(session->pool, visit_batch, &pass, pass.batches->len);
        if (has_more)
            source_scan(pass.source);
        pool_finish(session->pool);
    }
}

static size_t slice_size(const Pass *pass)
{
    return pass->visitor->is_sequential ? MAX(pass->records->len, 1) : SLICE_SIZE;
}

static void visit_slice(void *context, size_t index, unsigned number)
{
    Pass *pass = context;
    const Visitor *visitor = pass->visitor;
    Worker *worker = pass->workers->pdata[visitor->is_sequential ? 0 : number];
    const size_t size = slice_size(pass);
    for (size_t i = index * size; i < MIN((index + 1) * size, pass->records->len); i++)
        visit_record(visitor, worker, &g_array_index(pass->records, TimedRecord, i));
    if (!visitor->flush)
        return;

    LOCK_SCOPE(&pass->lock);
    while (pass->next_slice != index)
        pthread_cond_wait(&pass->slice_flushed, &pass->lock);
    pass->is_stopped |= !visitor->flush(visitor->context, worker);
    pass->next_slice++;
    pthread_cond_broadcast(&pass->slice_flushed);
}

static RecordRun run_new(void)
{
    return (RecordRun){.records = g_array_new(false, false, sizeof(TimedRecord)),
                       .blocks = POINTERS_FREED_BY(g_bytes_unref)};
}

static void run_clear(RecordRun *run)
{
    g_array_unref(run->records);
    g_ptr_array_unref(run->blocks);
}

/* Refills `run` with up to about `most` records, or else moves on to the next window and leaves it
 * empty. False if this is the last run. */
static bool take_run(Pass *pass, guint most, RecordRun *run)
{
    g_array_set_size(run->records, 0);
    g_ptr_array_set_size(run->blocks, 0);
    if (merger_take(pass->merger, source_horizon(pass->source), most, run))
        return true;
    if (pass->source_has_ended) {
        merger_finish(pass->merger, run);
        return false;
    }
    if (run->records->len)
        return true;
    source_scan(pass->source);
    pool_finish(pass->session->pool);
    if (!pass->is_stopped) {
        pass->source_has_ended = !commit(pass);
        merger_add(pass->merger, pass->batches);
    }
    return true;
}

static void start_run(Pass *pass, const RecordRun *run)
{
    pass->records = run->records;
    pass->next_slice = 0;
    pool_start(pass->session->pool, visit_slice, pass,
               (run->records->len + slice_size(pass) - 1) / slice_size(pass));
}

/* While the workers visit one run of records, this thread merges the next. */
void drive_ordered(Session *session, const Visitor *visitor)
{
    g_auto(Pass) pass;
    pass_init(&pass, session, visitor, false);
    RecordRun runs[] = {run_new(), run_new()};
    bool has_more = true;
    for (size_t filling = 0; has_more; filling = !filling) {
        has_more = take_run(&pass, RUN_SIZE, &runs[filling]);
        pool_finish(session->pool);
        if (pass.is_stopped)
            break;
        start_run(&pass, &runs[filling]);
    }
    pool_finish(session->pool);
    run_clear(&runs[0]);
    run_clear(&runs[1]);
}

struct SampleIterator {
    Pass pass;
    RecordRun run;
    guint taken;
    bool is_last;
};

SampleIterator *sample_iterator_new(Session *session)
{
    static const Visitor no_visitor;
    SampleIterator *iterator = g_new(SampleIterator, 1);
    *iterator = (SampleIterator){.run = run_new()};
    pass_init(&iterator->pass, session, &no_visitor, false);
    return iterator;
}

void sample_iterator_free(SampleIterator *iterator)
{
    run_clear(&iterator->run);
    pass_clear(&iterator->pass);
    g_free(iterator);
}

Worker *sample_iterator_next(SampleIterator *iterator)
{
    Worker *worker = iterator->pass.workers->pdata[0];
    const GArray *records = iterator->run.records;
    for (;;) {
        while (iterator->taken < records->len) {
            const TimedRecord *next = &g_array_index(records, TimedRecord, iterator->taken++);
            if (next->record.type == PERF_RECORD_SAMPLE && worker_take(worker, next))
                return worker;
        }
        if (iterator->is_last)
            return NULL;
        iterator->is_last = !take_run(&iterator->pass, SLICE_SIZE, &iterator->run);
        iterator->taken = 0;
    }
}
