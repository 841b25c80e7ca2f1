#include "profile/binaries/hit_binaries.h"

#include "base/intern.h"
#include "engine/driver.h"
#include "fields/place.h"

typedef struct {
    InternTable *seen; /* keyed by Frame */
    Stack places;
} WorkerHits;

static void visit(void *context, Worker *worker)
{
    WorkerHits *hits = (WorkerHits *)context + worker->number;
    worker_places(worker, &hits->places);
    for (u32 i = 0; i < hits->places.depth; i++)
        intern(hits->seen, &hits->places.frames[i], sizeof(Frame));
}

GPtrArray *hit_binaries_find(Session *session)
{
    const unsigned workers = pool_size(session->pool);
    g_autofree WorkerHits *hits = g_new(WorkerHits, workers);
    for (unsigned i = 0; i < workers; i++)
        hits[i] = (WorkerHits){
            .seen = intern_table_new(0),
            .places = {.frames = g_new(Frame, STACK_CAPACITY), .limit = STACK_CAPACITY}};
    drive_unordered(session, &(Visitor){.context = hits, .visit = visit});

    const GPtrArray *all = catalog_binaries(session->catalog);
    g_autofree bool *is_hit = g_new0(bool, all->len);
    for (unsigned i = 0; i < workers; i++) {
        FOR_EACH_POINTER(void, value, intern_values(hits[i].seen)) {
            Frame frame = *(const Frame *)intern_key(hits[i].seen, value).data;
            is_hit[frame.binary] = true;
            if (catalog_options(session->catalog)->detail)
                is_hit[frame_locate(&frame, session->catalog)->binary->index] = true;
        }
        intern_table_free(hits[i].seen);
        g_free(hits[i].places.frames);
    }
    session_progress(session, NULL, 1);

    GPtrArray *hit = g_ptr_array_new();
    FOR_EACH_POINTER(Binary, binary, all)
        if (is_hit[binary->index])
            g_ptr_array_add(hit, binary);
    return hit;
}

GArray *hit_binaries_files(Session *session)
{
    catalog_set_detail(session->catalog, DETAIL_SYMBOLS | DETAIL_INLINES | DETAIL_LINES);
    g_ptr_array_unref(hit_binaries_find(session));
    GArray *files = ARRAY_OF(CachedFile);
    FOR_EACH_POINTER(Binary, binary, catalog_binaries(session->catalog))
        binary_list_used_files(binary, files);
    return files;
}
