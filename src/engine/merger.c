#include "engine/merger.h"

typedef struct {
    Batch rest;
    Delivery next; /* only its moment and position, until the lane first leads */
} Lane;

struct Merger {
    const Header *header;
    GPtrArray *heap;            /* of Lanes, earliest first */
    SampleCompleter *completer; /* NULL if not needed */
};

Merger *merger_new(const Header *header, SampleCompleter *completer)
{
    Merger *merger = g_new(Merger, 1);
    *merger = (Merger){header, g_ptr_array_new(), completer};
    return merger;
}

void merger_free(Merger *merger)
{
    FOR_EACH_POINTER(Lane, lane, merger->heap) {
        g_bytes_unref(lane->rest.block);
        g_free(lane);
    }
    g_ptr_array_unref(merger->heap);
    g_clear_pointer(&merger->completer, sample_completer_free);
    g_free(merger);
}

static inline bool is_before(const Lane *a, const Lane *b)
{
    return a->next.moment != b->next.moment ? a->next.moment < b->next.moment
                                            : a->next.position < b->next.position;
}

void merger_add(Merger *merger, const GArray *batches)
{
    FOR_EACH(Batch, batch, batches) {
        /* Reading it now would bring the pages of a whole round into memory. */
        Lane *lane = g_new(Lane, 1);
        *lane = (Lane){*batch, {.moment = batch->moment, .position = batch->position}};
        size_t at = merger->heap->len;
        g_ptr_array_add(merger->heap, lane);
        Lane **lanes = (Lane **)merger->heap->pdata;
        for (; at && is_before(lane, lanes[(at - 1) / 2]); at = (at - 1) / 2)
            lanes[at] = lanes[(at - 1) / 2];
        lanes[at] = lane;
    }
}

static inline void sink_first(GPtrArray *heap)
{
    Lane **lanes = (Lane **)heap->pdata, *lane = lanes[0];
    size_t at = 0;
    for (size_t child = 1; child < heap->len; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->len && is_before(lanes[child + 1], lanes[child]);
        if (!is_before(lanes[child], lane))
            break;
        lanes[at] = lanes[child];
    }
    lanes[at] = lane;
}

bool merger_take(Merger *merger, u64 horizon, guint most, Parcel *parcel)
{
    GPtrArray *heap = merger->heap;
    while (parcel->deliveries->len < most) {
        Lane *lane = heap->len ? heap->pdata[0] : NULL;
        if (!lane || (lane->next.moment >= horizon && horizon != UINT64_MAX))
            return false;
        if (G_UNLIKELY(!lane->next.record.bytes))
            batch_take(&lane->rest, merger->header, &lane->next);
        if (merger->completer)
            sample_completer_add(merger->completer, &lane->next, parcel);
        else
            g_array_append_val(parcel->deliveries, lane->next);
        if (!batch_take(&lane->rest, merger->header, &lane->next)) {
            /* Parcels end in order, so the last to use a block can keep it for all. */
            g_ptr_array_add(parcel->blocks, lane->rest.block);
            g_free(g_ptr_array_steal_index_fast(heap, 0));
        }
        if (heap->len)
            sink_first(heap);
    }
    return true;
}

void merger_finish(Merger *merger, Parcel *parcel)
{
    if (merger->completer)
        sample_completer_finish(merger->completer, parcel);
}
