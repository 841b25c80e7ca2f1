#include "profile/binaries/hit_binaries.h"

#include "base/intern.h"
#include "engine/driver.h"
#include "fields/subject.h"

typedef struct {
    InternTable *seen; /* keyed by Frame */
    Stack places;
} Findings;

static void visit(void *context, Worker *worker)
{
    Findings *findings = (Findings *)context + worker->number;
    worker_places(worker, &findings->places);
    for (u32 i = 0; i < findings->places.depth; i++)
        intern(findings->seen, &findings->places.frames[i], sizeof(Frame));
}

GPtrArray *hits_binaries(Session *session)
{
    const unsigned workers = pool_size(session->pool);
    g_autofree Findings *findings = g_new(Findings, workers);
    for (unsigned i = 0; i < workers; i++)
        findings[i] = (Findings){intern_table_new(0),
                                 {g_new(Frame, STACK_CAPACITY), .limit = STACK_CAPACITY}};
    drive_unordered(session, &(Visitor){findings, .visit = visit});

    const GPtrArray *all = catalog_binaries(session->catalog);
    g_autofree bool *is_hit = g_new0(bool, all->len);
    for (unsigned i = 0; i < workers; i++) {
        FOR_EACH_POINTER(void, value, intern_values(findings[i].seen)) {
            Frame frame = *(const Frame *)intern_key(findings[i].seen, value).data;
            is_hit[frame.binary] = true;
            if (catalog_detail(session->catalog))
                is_hit[frame_locate(&frame, session->catalog)->binary->index] = true;
        }
        intern_table_free(findings[i].seen);
        g_free(findings[i].places.frames);
    }
    session_progress(session, NULL, 1);

    GPtrArray *hit = g_ptr_array_new();
    FOR_EACH_POINTER(Binary, binary, all)
        if (is_hit[binary->index])
            g_ptr_array_add(hit, binary);
    return hit;
}

GArray *hits_sources(Session *session)
{
    catalog_set_detail(session->catalog, DETAIL_SYMBOLS | DETAIL_INLINES | DETAIL_LINES);
    g_ptr_array_unref(hits_binaries(session));
    GArray *files = ARRAY_OF(CachedFile);
    FOR_EACH_POINTER(Binary, binary, catalog_binaries(session->catalog))
        binary_list_sources(binary, files);
    return files;
}
