#include "profile/collect/tally_table.h"

#include "base/sort.h"
#include "profile/collect/repeated_samples.h"
#include "profile/collect/sample_count.h"

enum { CONTEXT_BUCKETS = 1 << 14, TALLY_BUCKETS = 1 << 15 };

void tally_table_init(TallyTable *table, const ProfileQuery *query, unsigned workers,
                      const Catalog *reads_ahead)
{
    const Needs plain = query->needs & -(Needs)NEEDS_FIRST_PLAIN_KEY;
    const size_t count = (size_t)__builtin_popcountll(plain);
    SharedTallies *shared = &table->shared;
    *shared = (SharedTallies){.query = query,
                              .tree = frame_tree_new(query->with_stacks),
                              .contexts = shared_table_new(CONTEXT_BUCKETS),
                              .tallies = shared_table_new(TALLY_BUCKETS),
                              .plain_keys = g_new(const Field *, count)};
    for (const Field *field = field_registry; shared->plain_key_count < count; field++)
        if (field_value_bit(field) & plain)
            shared->plain_keys[shared->plain_key_count++] = field;
    table->writers = POINTERS_FREED_BY(tally_writer_free);
    for (unsigned i = 0; i < workers; i++)
        g_ptr_array_add(table->writers, tally_writer_new(shared, reads_ahead));
}

void tally_table_clear(TallyTable *table)
{
    frame_tree_clear(&table->shared.tree);
    shared_table_clear(&table->shared.contexts);
    shared_table_clear(&table->shared.tallies);
    g_clear_pointer(&table->shared.plain_keys, g_free);
    g_clear_pointer(&table->writers, g_ptr_array_unref);
}

void tally_table_fit(TallyTable *table, Pool *pool)
{
    size_t frames = 0, nodes = 0, tallies = 0;
    FOR_EACH_POINTER(TallyWriter, writer, table->writers) {
        frames += writer->tree.frames_added;
        nodes += writer->tree.nodes_added;
        tallies += writer->added->len;
    }
    shared_table_fit(&table->shared.tree.frames, frames, pool);
    shared_table_fit(&table->shared.tree.nodes, nodes, pool);
    shared_table_fit(&table->shared.tallies, tallies, pool);
}

void tally_table_add(TallyTable *table, Worker *worker)
{
    tally_writer_count(table->writers->pdata[worker->number], worker);
}

void tally_table_add_batch(TallyTable *table, Worker *worker, Batch batch)
{
    tally_writer_count_batch(table->writers->pdata[worker->number], worker, batch);
}

GArray *tally_list_frames(const Tally *tally)
{
    GArray *frames = g_array_append_val(ARRAY_OF(Frame), tally->frame);
    for (const FrameNode *node = tally->frames; node; node = node->caller)
        g_array_append_val(frames, node->frame);
    return frames;
}

void tally_table_add_like(TallyTable *table, const Tally *like, const GArray *frames,
                          const SampleContext *context, const Tally *weight)
{
    TallyWriter *writer = table->writers->pdata[0];
    Frame *own = (Frame *)frames->data;
    *writer->key = *context;
    memcpy(writer->key->values, like->context->values, context->value_count * sizeof(KeyValue));
    recent_tally_add(
        tally_writer_find_recent(writer, tally_writer_intern_context(writer, tally_raw(like)), *own,
                                 &(Stack){.frames = own + 1, .depth = frames->len - 1}),
        tally_weight(weight), weight->squares, weight->first);
}

static void write_all_back(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
    tally_writer_flush(((TallyTable *)context)->writers->pdata[index]);
}

/* One sample can be the first of several tallies: one for each event of a group, or for each piece
 * of a wait. */
static int compare_first_seen(const void *left, const void *right)
{
    const Tally *a = ((const KeyedPointer *)left)->item, *b = ((const KeyedPointer *)right)->item;
    return COMPARE(a->first, b->first) ?: COMPARE(a->context->event, b->context->event)
                                       ?: COMPARE(a->context->time, b->context->time);
}

static void list_in_order(GArray *added, GPtrArray *tallies)
{
    FOR_EACH(KeyedPointer, each, added)
        each->key = ((const Tally *)each->item)->first;
    ARRAY_SORT_BY(KeyedPointer, key, added);
    array_sort_if_needed(added, compare_first_seen);
    FOR_EACH(KeyedPointer, each, added) {
        ((Tally *)each->item)->number = tallies->len;
        g_ptr_array_add(tallies, each->item);
    }
}

Profile *tally_table_take_profile(TallyTable *table, const Session *session)
{
    TallyWriter *first = table->writers->pdata[0];
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){.session = session,
                         .tallies = g_ptr_array_new(),
                         .tallies_by_stack = g_ptr_array_new(),
                         /* Not cleared, so that each worker is the first to touch its part. */
                         .places = g_array_new(false, false, sizeof(Place)),
                         .nodes = g_array_set_size(ARRAY_OF(PlaceNode), 1),
                         .hits = g_steal_pointer(&first->hits)};
    pool_run(session->pool, write_all_back, table, table->writers->len);
    FOR_EACH_POINTER(TallyWriter, writer, table->writers) {
        arena_adopt(&profile->arena, &writer->arena);
        if (writer != first)
            array_move(first->added, writer->added);
        if (writer->hits)
            array_move(profile->hits, writer->hits);
    }
    list_in_order(first->added, profile->tallies);
    tally_table_clear(table);
    return profile;
}
