#include "engine/slice.h"

#include "base/file/file.h"
#include "base/sort.h"

/* In bytes of records and of text. A slice pays for each batch that it shares with the one before,
 * which is one for each CPU, so it is larger where there are many. */
enum { USUAL_SLICE = 320 << 10, LARGEST_SLICE = 8 << 20, SLICE_PER_SHARED = 32 << 10 };

/* A batch, less the records that earlier slices had. */
typedef struct {
    Batch batch;
    OrderKey from;
} BatchShare;

struct Slicer {
    GArray *batches; /* sorted by their first records */
    guint next;      /* the first that no slice has had */
    GArray *shared;  /* BatchShare: those that reach past the last slice */
    OrderKey horizon;
    bool has_reached_horizon;
    u64 slices;
};

static inline bool is_before(OrderKey a, OrderKey b)
{
    return a.moment != b.moment ? a.moment < b.moment : a.position < b.position;
}

static void share_clear(void *share)
{
    g_bytes_unref(((BatchShare *)share)->batch.block);
}

static GArray *shares_new(void)
{
    GArray *shares = g_array_new(false, false, sizeof(BatchShare));
    g_array_set_clear_func(shares, share_clear);
    return shares;
}

Slicer *slicer_new(void)
{
    Slicer *slicer = g_new(Slicer, 1);
    *slicer = (Slicer){.batches = ARRAY_OF(Batch), .shared = shares_new()};
    return slicer;
}

void slicer_free(Slicer *slicer)
{
    for (guint i = slicer->next; i < slicer->batches->len; i++)
        g_bytes_unref(g_array_index(slicer->batches, Batch, i).block);
    g_array_unref(slicer->batches);
    g_array_unref(slicer->shared);
    g_free(slicer);
}

void slicer_add(Slicer *slicer, const Window *window, bool only_samples)
{
    GArray *batches = slicer->batches;
    if (slicer->next)
        g_array_remove_range(batches, 0, slicer->next);
    FOR_EACH(Batch, batch, window->batches)
        if (batch->has_samples || !only_samples)
            g_array_append_vals(batches, batch, 1);
        else
            g_bytes_unref(batch->block);
    ARRAY_SORT_BY(Batch, position, batches);
    ARRAY_SORT_BY(Batch, moment, batches);
    slicer->next = 0;
    slicer->horizon = window->horizon;
    slicer->has_reached_horizon = false;
}

static inline OrderKey start_of(const Batch *batch)
{
    return (OrderKey){.moment = batch->moment, .position = batch->position};
}

static const Batch *next_batch(const Slicer *slicer)
{
    const Batch *batch = slicer->next < slicer->batches->len
                             ? &g_array_index(slicer->batches, Batch, slicer->next)
                             : NULL;
    return batch && is_before(start_of(batch), slicer->horizon) ? batch : NULL;
}

bool slicer_take(Slicer *slicer, size_t text_size, OrderSlice *slice)
{
    if (slicer->has_reached_horizon || (!slicer->shared->len && !next_batch(slicer)))
        return false;
    const u64 wanted =
        CLAMP((u64)slicer->shared->len * SLICE_PER_SHARED, USUAL_SLICE, LARGEST_SLICE);
    /* However many batches overlap, a part of each slice is new, or the time would be quadratic. */
    const guint least_next = slicer->next + slicer->shared->len / 4;
    array_move(slice->shares, slicer->shared);
    const Batch *batch;
    for (u64 size = 0; (batch = next_batch(slicer)) && (size < wanted || slicer->next < least_next);
         slicer->next++) {
        size += (batch->block ? 0 : batch->size) + batch->count * (sizeof(TimedRecord) + text_size);
        ARRAY_ADD(BatchShare, slice->shares, .batch = *batch);
    }
    slice->most_text = 3 * wanted / 2;
    slice->number = slicer->slices++;
    slice->end = batch ? start_of(batch) : slicer->horizon;
    slicer->has_reached_horizon = !batch;

    FOR_EACH(BatchShare, share, slice->shares) {
        const OrderKey last = {.moment = share->batch.last_moment,
                               .position = share->batch.position + share->batch.size - 1};
        if (is_before(last, slice->end))
            continue;
        ARRAY_ADD(BatchShare, slicer->shared, .batch = share->batch,
                  .from = is_before(share->from, slice->end) ? slice->end : share->from);
        if (share->batch.block)
            g_bytes_ref(share->batch.block);
    }
    return true;
}

/* Records that are in order, and are yet to be merged. */
typedef struct {
    OrderKey key; /* of `next` */
    TimedRecord *next, *end;
} Run;

void slice_init(OrderSlice *slice)
{
    *slice = (OrderSlice){.shares = shares_new(),
                          .most_text = USUAL_SLICE,
                          .records = g_ptr_array_new(),
                          .decoded = g_array_new(false, false, sizeof(TimedRecord)),
                          .heap = ARRAY_OF(Run),
                          .bytes = g_string_new(NULL)};
}

void slice_clear(OrderSlice *slice)
{
    g_array_unref(slice->shares);
    g_ptr_array_unref(slice->records);
    g_array_unref(slice->decoded);
    g_array_unref(slice->heap);
    g_string_free(slice->bytes, true);
}

void slice_release(OrderSlice *slice)
{
    g_array_set_size(slice->shares, 0);
}

/* Reads the batches that wait in their files, with one call for those that are adjacent there. */
static bool load_shares(OrderSlice *slice)
{
    size_t size = 0;
    FOR_EACH(BatchShare, share, slice->shares)
        size += share->batch.block ? 0 : share->batch.size;
    u8 *space = (u8 *)g_string_set_size(slice->bytes, size)->str;
    Batch run = {0};
    FOR_EACH(BatchShare, share, slice->shares) {
        Batch *batch = &share->batch;
        if (batch->block)
            continue;
        if (batch->fd != run.fd || batch->offset != run.offset + run.size) {
            if (!file_read_part(run.fd, run.offset, space, run.size))
                return false;
            space += run.size;
            run = (Batch){.fd = batch->fd, .offset = batch->offset};
        }
        batch->at = space + run.size;
        run.size += batch->size;
    }
    return file_read_part(run.fd, run.offset, space, run.size);
}

static inline OrderKey key_of(const TimedRecord *timed)
{
    return (OrderKey){.moment = timed->moment, .position = timed->position};
}

/* Makes a Run of each stretch of the file that is in order. Returns the number of records. */
static size_t decode_runs(OrderSlice *slice, const Header *header, bool only_samples)
{
    guint most = 1;
    FOR_EACH(BatchShare, share, slice->shares)
        most += share->batch.count;
    TimedRecord *first = (TimedRecord *)g_array_set_size(slice->decoded, most)->data, *next = first;
    GArray *runs = g_array_set_size(slice->heap, 0);
    FOR_EACH(BatchShare, share, slice->shares) {
        TimedRecord *start = next;
        Batch batch = share->batch;
        while (next < start + batch.count && batch_take(&batch, header, only_samples, next) &&
               is_before(key_of(next), slice->end))
            next += !is_before(key_of(next), share->from);
        if (next == start)
            continue;
        if (start == first || is_before(key_of(start), key_of(start - 1)))
            ARRAY_ADD(Run, runs, .key = key_of(start), .next = start);
        g_array_index(runs, Run, runs->len - 1).end = next;
    }
    return (size_t)(next - first);
}

static inline void sift_down(Run *heap, size_t count, size_t at, Run run)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_before(heap[child + 1].key, heap[child].key);
        if (!is_before(heap[child].key, run.key))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

bool slice_merge(OrderSlice *slice, const Header *header, bool only_samples)
{
    ARRAY_SORT_BY(BatchShare, batch.position, slice->shares);
    const bool is_read = load_shares(slice);
    g_ptr_array_set_size(slice->records,
                         is_read ? (int)decode_runs(slice, header, only_samples) : 0);
    Run *heap = (Run *)slice->heap->data;
    size_t count = is_read ? slice->heap->len : 0;
    for (size_t at = count / 2; at--;)
        sift_down(heap, count, at, heap[at]);
    for (void **out = slice->records->pdata; count; out++) {
        Run run = heap[0];
        *out = run.next++;
        if (run.next == run.end)
            run = heap[--count];
        else
            run.key = key_of(run.next);
        sift_down(heap, count, 0, run);
    }
    return is_read;
}
