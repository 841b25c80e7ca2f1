#include "commands/inject/mmap_rewriter.h"

#include "commands/inject/known_build_ids.h"
#include "perfdata/pack.h"
#include "perfdata/sample_edit.h"

#include <sys/mman.h>

void mmap_rewriter_init(MmapRewriter *rewriter)
{
    rewriter->written = intern_table_new(sizeof(bool));
}

void mmap_rewriter_clear(MmapRewriter *rewriter)
{
    intern_table_free(rewriter->written);
}

static void pack_with_trailer(const MmapRecord *mmap, u16 cpu_mode, const Worker *worker,
                              const Event *event, GByteArray *out)
{
    const size_t start = out->len;
    pack_mmap(out, NULL, mmap, cpu_mode);
    sample_pack_trailer(out, event, &worker->sample);
    pack_record_end(out, start, NULL);
}

/* A file whose cached copy has a stand-in's id is known by its inode, which an id would replace. */
static BuildId id_of_file(const MmapRewriter *rewriter, const Binary *binary)
{
    return binary->identity.copy_id.size &&
                   !g_hash_table_contains(rewriter->known, binary->identity.path)
               ? binary->identity.build_id
               : known_build_ids_entry(rewriter->known, binary).id;
}

/* The kernel and its modules have their ids from the recording's header. */
static BuildId id_in_kernel(const MmapRewriter *rewriter, const Worker *worker, MmapRecord mmap)
{
    const MappingSpan span = address_space_find(model_kernel(worker->session->model), mmap.start,
                                                worker->current->moment);
    if (!span.mapping || span.mapping->start != mmap.start)
        return mmap.build_id;
    const Binary *binary = catalog_binary(worker->session->catalog, span.mapping->binary);
    return known_build_ids_entry(rewriter->known, binary).id;
}

bool mmap_rewriter_replace(const MmapRewriter *rewriter, const Worker *worker, const Event *event,
                           GByteArray *out)
{
    const Record *record = &worker->current->record;
    const u16 mode = record_cpu_mode(record);
    MmapRecord mmap;
    if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
        !record_decode_mmap(record, &mmap))
        return false;
    const bool is_kernel = mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL;
    const BuildId before = mmap.build_id;
    /* Readers prefer a record's own id to the header's. */
    const bool sets_id =
        rewriter->adds_build_ids || (before.size && g_hash_table_size(rewriter->known));
    if (sets_id && mode == PERF_RECORD_MISC_USER) {
        const Binary *binary = model_binary_of(worker->session->model, &mmap);
        if (rewriter->drops_unused && binary->identity.kind == BINARY_FILE)
            return true;
        mmap.build_id = binary_is_file(binary) ? id_of_file(rewriter, binary) : before;
    } else if (sets_id && mode == PERF_RECORD_MISC_KERNEL) {
        mmap.build_id = id_in_kernel(rewriter, worker, mmap);
    }
    mmap.build_id = mmap.build_id.size ? mmap.build_id : before;
    if (rewriter->shuffle)
        address_shuffle_mmap(rewriter->shuffle, &mmap, is_kernel);
    else if (memcmp(&mmap.build_id, &before, sizeof before) == 0)
        return false;
    pack_with_trailer(&mmap, mode, worker, event, out);
    return true;
}

/* Only the part that nothing has covered is mapped, so it covers nothing that is in use. */
static void map_address(const MmapRewriter *rewriter, Worker *worker, u64 address,
                        const Event *event, GByteArray *out)
{
    const MappingSpan span = *locator_span(&worker->stacks.locator, PERF_RECORD_MISC_USER, address);
    const Mapping *mapping = span.mapping;
    const Binary *binary = catalog_binary(worker->session->catalog, mapping ? mapping->binary : 0);
    if (!mapping || binary->identity.kind != BINARY_FILE)
        return;
    const u64 key[] = {(u64)worker->sample.pid,
                       worker->stacks.thread.space->forked_at,
                       span.start,
                       span.end,
                       mapping->since,
                       mapping->binary};
    bool *is_written = intern(rewriter->written, key, sizeof key);
    if (*is_written)
        return;
    *is_written = true;
    const BinaryIdentity *identity = &binary->identity;
    const BuildId id = id_of_file(rewriter, binary);
    const MmapRecord mmap = {
        .pid = worker->sample.pid,
        .tid = worker->sample.tid,
        .start = rewriter->shuffle ? address_shuffle_within(rewriter->shuffle, span.start,
                                                            mapping->start, mapping->end, false)
                                   : span.start,
        .size = span.end - span.start,
        .file_offset = span.start + mapping->to_offset,
        .major = (u32)(identity->device >> 32),
        .minor = (u32)identity->device,
        .inode = identity->inode,
        .generation = identity->generation,
        .build_id = id.size ? id : identity->build_id,
        .protection = PROT_READ | (mapping->is_executable ? PROT_EXEC : 0),
        .flags = mapping->is_shared ? MAP_SHARED : MAP_PRIVATE,
        .path = identity->path};
    pack_with_trailer(&mmap, PERF_RECORD_MISC_USER, worker, event, out);
}

void mmap_rewriter_map_sample(const MmapRewriter *rewriter, Worker *worker, const Stack *places,
                              const Event *event, GByteArray *out)
{
    for (u32 i = 0; i < places->depth; i++)
        if (places->frames[i].cpu_mode == PERF_RECORD_MISC_USER)
            map_address(rewriter, worker,
                        places->addresses[i] - (places->frames[i].kind != FRAME_EXACT), event, out);
    if (worker->sample.address)
        map_address(rewriter, worker, worker->sample.address, event, out);
}
