#include "profile/collect/tally_writer.h"

#include "base/sort.h"

enum { MOST_RECENT = (1 << 16) - 1 }; /* one more would double the table */

#define TALLY_KEY_SIZE offsetof(Tally, samples)

TallyWriter *tally_writer_new(SharedTallies *shared, const Catalog *reads_ahead)
{
    const u16 count = shared->plain_key_count;
    TallyWriter *writer = worker_memory_new(sizeof *writer);
    writer->shared = shared;
    writer->tree = frame_tree_writer_new(&shared->tree, &writer->arena);
    writer->tree.catalog = reads_ahead;
    writer->recent = intern_table_new(sizeof(RecentTally));
    writer->added = ARRAY_OF(KeyedPointer);
    writer->hits = shared->query->with_hits ? g_array_new(false, false, sizeof(Hit)) : NULL;
    writer->key = g_malloc(sizeof(SampleContext) + count * sizeof(KeyValue) + RECORD_MAX_SIZE);
    writer->frames = g_new(Frame, STACK_CAPACITY);
    for (u16 i = 0; i < count; i++)
        writer->key->values[i].key = field_value_bit(shared->plain_keys[i]);
    return writer;
}

void tally_writer_free(TallyWriter *writer)
{
    arena_clear(&writer->arena);
    frame_tree_writer_clear(&writer->tree);
    g_array_unref(writer->added);
    g_clear_pointer(&writer->hits, g_array_unref);
    intern_table_free(writer->recent);
    g_free(writer->key);
    g_free(writer->frames);
    free(writer);
}

void tally_writer_flush(const TallyWriter *writer)
{
    FOR_EACH_POINTER(RecentTally, recent, intern_values(writer->recent)) {
        Tally *tally = recent->tally;
        shared_add_u64(&tally->samples, recent->samples);
        shared_add_u64(&tally->period, recent->period);
        shared_add_double(&tally->squares, recent->squares);
        shared_lower_u64(&tally->first, recent->first);
    }
}

static Tally *find_tally(TallyWriter *writer, const Tally *key)
{
    SharedTable *tallies = &writer->shared->tallies;
    const u32 hash = (u32)intern_hash(key, TALLY_KEY_SIZE);
    Tally *found = shared_find(tallies, hash, key, TALLY_KEY_SIZE);
    if (found)
        return found;
    Tally *tally = shared_item_new(&writer->arena, sizeof *tally);
    *tally = (Tally){.context = key->context,
                     .frames = key->frames,
                     .frame = key->frame,
                     .first = UINT64_MAX,
                     .distinct = frame_tree_add_frame(&writer->tree, key->frame),
                     .cut = key->context->cut};
    if ((found = shared_add(tallies, hash, tally, TALLY_KEY_SIZE)) == tally)
        ARRAY_ADD(KeyedPointer, writer->added, .item = tally);
    return found;
}

RecentTally *tally_writer_add_recent(TallyWriter *writer, Fingerprint fingerprint,
                                     const SampleContext *context, Frame own, const Stack *stack)
{
    if (intern_values(writer->recent)->len == MOST_RECENT) {
        tally_writer_flush(writer);
        intern_table_free(writer->recent);
        writer->recent = intern_table_new(sizeof(RecentTally));
    }
    const Tally key = {.context = context,
                       .frames = frame_tree_add_stack(&writer->tree, stack->frames, stack->depth),
                       .frame = own};
    RecentTally *recent =
        intern_hashed(writer->recent, fingerprint.low64, &fingerprint, sizeof fingerprint);
    *recent = (RecentTally){.tally = find_tally(writer, &key), .first = UINT64_MAX};
    return recent;
}

RecentTally *tally_writer_find_recent(TallyWriter *writer, const SampleContext *context, Frame own,
                                      const Stack *stack)
{
    const Fingerprint fingerprint =
        fingerprint_add(fingerprint_of_words((uintptr_t)context, own.offset, own.binary,
                                             own.kind << 16 | own.cpu_mode),
                        stack->frames, stack->depth * sizeof(Frame));
    return tally_writer_recent(writer, &fingerprint)
               ?: tally_writer_add_recent(writer, fingerprint, context, own, stack);
}

const SampleContext *tally_writer_intern_context(TallyWriter *writer, Bytes raw)
{
    SampleContext *key = writer->key;
    const size_t size = sample_context_size(key);
    if (key->raw_size)
        memcpy((u8 *)key + size, raw.data, key->raw_size);
    return shared_intern(&writer->shared->contexts, &writer->arena, key, size + key->raw_size);
}
