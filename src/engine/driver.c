#include "engine/driver.h"

#include "base/lock.h"
#include "engine/merger.h"
#include "engine/source.h"

enum { SLICE_SIZE = 96, PARCEL_SIZE = 64 * SLICE_SIZE };

typedef struct {
    Session *session;
    const Visitor *visitor;
    Source *source;
    GPtrArray *workers;
    GArray *batches;

    /* For the ordered driver. */
    const GArray *deliveries;
    pthread_mutex_t lock;
    pthread_cond_t turn_has_passed;
    size_t turn; /* the slice that is to be flushed next */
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
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_has_passed = PTHREAD_COND_INITIALIZER,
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
        stack_reader_forget(&worker->stacks);
    if (header_grows && pass->visitor->prepare)
        pass->visitor->prepare(pass->visitor->context);
    return has_more;
}

static inline void deliver(const Visitor *visitor, Worker *worker, const Delivery *delivery)
{
    if ((delivery->record.type == PERF_RECORD_SAMPLE || visitor->wants_every_record) &&
        worker_take(worker, delivery) && visitor->visit)
        visitor->visit(visitor->context, worker);
}

static void visit_batch(void *context, size_t index, unsigned number)
{
    const Pass *pass = context;
    Batch batch = g_array_index(pass->batches, Batch, index);
    for (Delivery delivery; batch_take(&batch, pass->session->header, &delivery);)
        deliver(pass->visitor, pass->workers->pdata[number], &delivery);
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
    return pass->visitor->is_sequential ? MAX(pass->deliveries->len, 1) : SLICE_SIZE;
}

static void visit_slice(void *context, size_t index, unsigned number)
{
    Pass *pass = context;
    const Visitor *visitor = pass->visitor;
    Worker *worker = pass->workers->pdata[visitor->is_sequential ? 0 : number];
    const size_t size = slice_size(pass);
    for (size_t i = index * size; i < MIN((index + 1) * size, pass->deliveries->len); i++)
        deliver(visitor, worker, &g_array_index(pass->deliveries, Delivery, i));
    if (!visitor->flush)
        return;

    LOCK_SCOPE(&pass->lock);
    while (pass->turn != index)
        pthread_cond_wait(&pass->turn_has_passed, &pass->lock);
    pass->is_stopped |= !visitor->flush(visitor->context, worker);
    pass->turn++;
    pthread_cond_broadcast(&pass->turn_has_passed);
}

static Merger *merger_for(Session *session, bool wants_unsettled)
{
    const bool settles = !wants_unsettled && sample_completion_is_needed(session->header);
    return merger_new(session->header,
                      settles ? sample_completer_new(session->header, &session->stats) : NULL);
}

static Parcel parcel_new(void)
{
    return (Parcel){g_array_new(false, false, sizeof(Delivery)), POINTERS_FREED_BY(g_bytes_unref)};
}

static void parcel_clear(Parcel *parcel)
{
    g_array_unref(parcel->deliveries);
    g_ptr_array_unref(parcel->blocks);
}

static void parcel_empty(Parcel *parcel)
{
    g_array_set_size(parcel->deliveries, 0);
    g_ptr_array_set_size(parcel->blocks, 0);
}

static void start_parcel(Pass *pass, const Parcel *parcel)
{
    pass->deliveries = parcel->deliveries;
    pass->turn = 0;
    pool_start(pass->session->pool, visit_slice, pass,
               (parcel->deliveries->len + slice_size(pass) - 1) / slice_size(pass));
}

/* While the other workers are on one parcel, this thread fills the next. */
void drive_ordered(Session *session, const Visitor *visitor)
{
    g_auto(Pass) pass;
    pass_init(&pass, session, visitor, false);
    g_autoptr(Merger) merger = merger_for(session, visitor->wants_unsettled);
    Parcel parcels[] = {parcel_new(), parcel_new()};

    bool source_has_more = true, is_last = false;
    for (size_t filling = 0; !is_last; filling = !filling) {
        Parcel *parcel = &parcels[filling];
        parcel_empty(parcel);
        bool ran_out = !merger_take(merger, source_horizon(pass.source), PARCEL_SIZE, parcel);
        bool scans = ran_out && source_has_more && !parcel->deliveries->len;
        is_last = ran_out && !source_has_more;
        if (is_last)
            merger_finish(merger, parcel);
        if (scans)
            source_scan(pass.source);
        pool_finish(session->pool);
        if (pass.is_stopped)
            break;
        if (scans) {
            source_has_more = commit(&pass);
            merger_add(merger, pass.batches);
        }
        start_parcel(&pass, parcel);
    }
    pool_finish(session->pool);
    parcel_clear(&parcels[0]);
    parcel_clear(&parcels[1]);
}

struct Sequence {
    Pass pass;
    Merger *merger;
    Parcel parcel;
    guint taken;
    bool source_has_more, is_last;
};

Sequence *sequence_new(Session *session)
{
    static const Visitor nobody;
    Sequence *sequence = g_new(Sequence, 1);
    *sequence =
        (Sequence){.merger = merger_for(session, false), parcel_new(), .source_has_more = true};
    pass_init(&sequence->pass, session, &nobody, false);
    return sequence;
}

void sequence_free(Sequence *sequence)
{
    parcel_clear(&sequence->parcel);
    merger_free(sequence->merger);
    pass_clear(&sequence->pass);
    g_free(sequence);
}

static void refill(Sequence *sequence)
{
    Pass *pass = &sequence->pass;
    Parcel *parcel = &sequence->parcel;
    parcel_empty(parcel);
    sequence->taken = 0;
    if (merger_take(sequence->merger, source_horizon(pass->source), SLICE_SIZE, parcel))
        return;
    if (!sequence->source_has_more) {
        merger_finish(sequence->merger, parcel);
        sequence->is_last = true;
    } else if (!parcel->deliveries->len) {
        source_scan(pass->source);
        sequence->source_has_more = commit(pass);
        merger_add(sequence->merger, pass->batches);
    }
}

Worker *sequence_next(Sequence *sequence)
{
    Worker *worker = sequence->pass.workers->pdata[0];
    const GArray *deliveries = sequence->parcel.deliveries;
    for (;; refill(sequence)) {
        while (sequence->taken < deliveries->len) {
            const Delivery *next = &g_array_index(deliveries, Delivery, sequence->taken++);
            if (next->record.type == PERF_RECORD_SAMPLE && worker_take(worker, next))
                return worker;
        }
        if (sequence->is_last)
            return NULL;
    }
}
