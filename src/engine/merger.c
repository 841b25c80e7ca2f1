#include "engine/merger.h"

typedef struct {
    Batch rest;
    TimedRecord next; /* has only a moment and a position until it first tops the heap */
} BatchCursor;

struct Merger {
    const Header *header;
    GPtrArray *heap;            /* of BatchCursors, earliest first */
    SampleCompleter *completer; /* NULL if not needed */
};

Merger *merger_new(Session *session, bool completes_samples)
{
    Merger *merger = g_new(Merger, 1);
    *merger = (Merger){.header = session->header, .heap = g_ptr_array_new()};
    if (completes_samples && sample_completion_is_needed(session->header))
        merger->completer = sample_completer_new(session->header, &session->stats);
    return merger;
}

void merger_free(Merger *merger)
{
    FOR_EACH_POINTER(BatchCursor, cursor, merger->heap) {
        g_bytes_unref(cursor->rest.block);
        g_free(cursor);
    }
    g_ptr_array_unref(merger->heap);
    g_clear_pointer(&merger->completer, sample_completer_free);
    g_free(merger);
}

static inline bool is_before(const BatchCursor *a, const BatchCursor *b)
{
    return a->next.moment != b->next.moment ? a->next.moment < b->next.moment
                                            : a->next.position < b->next.position;
}

void merger_add(Merger *merger, const GArray *batches)
{
    FOR_EACH(Batch, batch, batches) {
        /* Do not read the first record yet: that would fault in the pages of a whole round. */
        BatchCursor *cursor = g_new(BatchCursor, 1);
        *cursor = (BatchCursor){.rest = *batch,
                                .next = {.moment = batch->moment, .position = batch->position}};
        size_t at = merger->heap->len;
        g_ptr_array_add(merger->heap, cursor);
        BatchCursor **cursors = (BatchCursor **)merger->heap->pdata;
        for (; at && is_before(cursor, cursors[(at - 1) / 2]); at = (at - 1) / 2)
            cursors[at] = cursors[(at - 1) / 2];
        cursors[at] = cursor;
    }
}

static inline void sift_down(GPtrArray *heap)
{
    BatchCursor **cursors = (BatchCursor **)heap->pdata, *cursor = cursors[0];
    size_t at = 0;
    for (size_t child = 1; child < heap->len; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->len && is_before(cursors[child + 1], cursors[child]);
        if (!is_before(cursors[child], cursor))
            break;
        cursors[at] = cursors[child];
    }
    cursors[at] = cursor;
}

bool merger_take(Merger *merger, u64 horizon, guint most, RecordRun *run)
{
    GPtrArray *heap = merger->heap;
    while (run->records->len < most) {
        BatchCursor *cursor = heap->len ? heap->pdata[0] : NULL;
        if (!cursor || (cursor->next.moment >= horizon && horizon != UINT64_MAX))
            return false;
        if (G_UNLIKELY(!cursor->next.record.bytes))
            batch_take(&cursor->rest, merger->header, &cursor->next);
        if (merger->completer)
            sample_completer_add(merger->completer, &cursor->next, run);
        else
            g_array_append_val(run->records, cursor->next);
        if (!batch_take(&cursor->rest, merger->header, &cursor->next)) {
            /* Runs are finished in order, so the last run to use a block can own it. */
            g_ptr_array_add(run->blocks, cursor->rest.block);
            g_free(g_ptr_array_steal_index_fast(heap, 0));
        }
        if (heap->len)
            sift_down(heap);
    }
    return true;
}

void merger_finish(Merger *merger, RecordRun *run)
{
    if (merger->completer)
        sample_completer_finish(merger->completer, run);
}
