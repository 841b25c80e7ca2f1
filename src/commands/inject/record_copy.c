#include "commands/inject/record_copy.h"

#include "commands/inject/known_build_ids.h"
#include "engine/driver.h"
#include "perfdata/pack.h"
#include "symbols/build_id_list.h"

enum { WRITE_SIZE = 1 << 20 };

/* A pipe has no build-id table at its end, so each id is written as a record before it is
 * needed. */
static void add_build_id(Injection *injection, const BuildIdRecord *entry)
{
    if (injection->is_pipe)
        pack_build_id(injection->out, RECORD_BUILD_ID, entry);
    else
        g_array_append_vals(injection->build_ids, entry, 1);
}

static void add_binary(Injection *injection, u32 index)
{
    const Binary *binary = catalog_binary(injection->session->catalog, index);
    if (!g_hash_table_add(injection->seen, (void *)binary))
        return;
    const BuildIdRecord entry = known_build_ids_entry(injection->options->known_build_ids, binary);
    if (entry.id.size)
        add_build_id(injection, &entry);
}

/* The model is ahead of the visited records, so each id is added before its first use. */
static void add_all_binaries(Injection *injection)
{
    const GPtrArray *all = catalog_binaries(injection->session->catalog);
    for (u32 i = g_hash_table_size(injection->seen); i < all->len; i++)
        add_binary(injection, i);
}

static void prepare_sample(Injection *injection, Worker *worker)
{
    const InjectionOptions *options = injection->options;
    Stack *places = &injection->places;
    if (options->adds_build_ids || options->maps_lazily || injection->jit)
        worker_places(worker, places);
    for (u32 i = 0; options->adds_build_ids && i < places->depth; i++)
        add_binary(injection, places->frames[i].binary);
    if (options->maps_lazily)
        mmap_rewriter_map_sample(injection->mmaps, worker, places, worker->event, injection->out);
    if (injection->jit)
        jit_injection_map_sample(injection->jit, worker, places, injection->out, &injection->error);
}

static void copy_sample(Injection *injection, Worker *worker)
{
    const u32 index = worker->event->index;
    if (index >= injection->events->len ||
        (injection->trace && trace_injection_drops(injection->trace, worker)))
        return;
    const Attr *stored = &((const Event *)injection->events->pdata[index])->attr;
    prepare_sample(injection, worker);
    const guint start = injection->out->len;
    if (injection->error)
        return;
    if (!sample_rewriter_pack(injection->samples, worker, stored, &injection->places,
                              injection->out))
        error_set(&injection->error, ERROR_EXHAUSTED,
                  "the sample at offset %#" PRIx64 " would be too large",
                  worker->current->record.offset);
    else if (injection->delays)
        sched_stat_merge(injection->delays, worker, stored, injection->out, start);
}

static void copy_other(Injection *injection, Worker *worker)
{
    const Record *record = &worker->current->record;
    const TraceInjection *trace = injection->trace;
    GByteArray *out = injection->out;
    const guint start = out->len;
    const Event *event =
        trace && trace->keeps_only_synthesized ? trace->events->pdata[0] : worker->event;
    if ((injection->jit && !jit_injection_filter(injection->jit, worker)) ||
        mmap_rewriter_replace(injection->mmaps, worker, event, out))
        return;
    if (trace)
        trace_injection_pack(trace, worker, out);
    else
        pack_bytes(out, record->bytes, record->size);
    AddressShuffle *shuffle = injection->samples->shuffle;
    if (shuffle && out->len > start && !address_shuffle_record(shuffle, worker, out->data + start))
        g_byte_array_set_size(out, start);
}

/* True of records that the writer makes afresh, or has no use for. */
static bool is_remade_by_writer(const Header *header, const Record *record)
{
    return record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2 ||
           (header_is_extended_by(header, record) && record->type != RECORD_EVENT_UPDATE);
}

static void visit(void *context, Worker *worker)
{
    Injection *injection = context;
    const Record *record = &worker->current->record;
    if (injection->error || is_remade_by_writer(worker->session->header, record))
        return;
    if (injection->options->adds_all_build_ids)
        add_all_binaries(injection);
    if (record->type == RECORD_AUXTRACE && !injection->trace)
        error_set(&injection->error, ERROR_UNSUPPORTED, HAS_AUX_DATA);
    else if (record->type == PERF_RECORD_SAMPLE)
        copy_sample(injection, worker);
    else
        copy_other(injection, worker);
}

static bool write_out(Injection *injection)
{
    if (!injection->error)
        writer_add_plain(injection->writer, bytes_in(injection->out), &injection->error);
    g_byte_array_set_size(injection->out, 0);
    return !injection->error;
}

static bool flush(void *context, G_GNUC_UNUSED Worker *worker)
{
    Injection *injection = context;
    return (injection->out->len < WRITE_SIZE && !injection->error) || write_out(injection);
}

static void copy_features(const Header *header, bool hides_addresses, Writer *writer)
{
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (header->features[feature] && feature != FEATURE_EVENT_DESC &&
            feature != FEATURE_GROUP_DESC && feature != FEATURE_COMPRESSED &&
            feature != FEATURE_DIRECTORY && feature != FEATURE_BUILD_ID &&
            feature != FEATURE_AUXTRACE && !(hides_addresses && feature == FEATURE_BPF_PROGRAMS))
            writer_set_feature(writer, feature, g_bytes_ref(header->features[feature]));
    FOR_EACH_POINTER(Event, event, header->events)
        if (event->is_synthesized && event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
            writer_set_feature(writer, FEATURE_BRANCH_STACK, g_bytes_new(NULL, 0));
}

void record_copy_run(Injection *injection)
{
    const Header *header = injection->session->header;
    const guint event_count = header->events->len;
    g_autoptr(GArray) listed = header_build_ids(header);
    copy_features(header, injection->options->shuffles, injection->writer);
    if (!writer_begin(injection->writer, &injection->error))
        return;
    FOR_EACH(BuildIdRecord, entry, listed) {
        const BuildId *known =
            g_hash_table_lookup(injection->options->known_build_ids, entry->path);
        entry->id = known ? *known : entry->id;
        add_build_id(injection, entry);
    }
    drive_ordered(injection->session, &(Visitor){.context = injection,
                                                 .visit = visit,
                                                 .flush = flush,
                                                 .wants_every_record = true,
                                                 .is_sequential = true,
                                                 .skips_completion = true});
    if (!injection->error && header->events->len != event_count)
        error_set(&injection->error, ERROR_UNSUPPORTED,
                  "it names some of its events only after its first sample");
    if (!write_out(injection))
        return;

    if (injection->jit) {
        const GArray *files = jit_injection_files(injection->jit);
        g_array_append_vals(injection->build_ids, files->data, files->len);
    }
    g_autoptr(GArray) list = build_id_list_without_repeats(injection->build_ids);
    if (list->len)
        writer_set_feature(injection->writer, FEATURE_BUILD_ID, build_id_list_pack(list));
    writer_finish(injection->writer, &injection->error);
}
