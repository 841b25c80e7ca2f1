#include "analysis/hits.h"

#include "engine/driver.h"

typedef struct {
    GByteArray *is_hit; /* by binary */
    Frame *frames;
    u64 first_time, last_time;
} Findings;

static void mark(Findings *findings, u32 binary)
{
    while (findings->is_hit->len <= binary)
        g_byte_array_append(findings->is_hit, &(u8){false}, 1);
    findings->is_hit->data[binary] = true;
}

static void visit(void *context, Worker *worker)
{
    Findings *findings = (Findings *)context + worker->number;
    const Sample *sample = &worker->sample;
    findings->first_time = MIN(findings->first_time, sample->time);
    findings->last_time = MAX(findings->last_time, sample->time);
    mark(findings, worker_sample_frame(worker).binary);
    Stack stack = worker_stack(worker, findings->frames);
    for (u32 i = 0; i < stack.depth; i++)
        mark(findings, stack.frames[i].binary);
    for (u32 i = 0; i < sample_branch_count(sample); i++) {
        mark(findings, worker_frame_anywhere(worker, sample_branch(sample, i).from).binary);
        mark(findings, worker_frame_anywhere(worker, sample_branch(sample, i).to).binary);
    }
}

Hits hits_find(Session *session)
{
    const unsigned workers = pool_size(session->pool);
    g_autofree Findings *findings = g_new(Findings, workers);
    for (unsigned i = 0; i < workers; i++)
        findings[i] = (Findings){g_byte_array_new(), g_new(Frame, STACK_CAPACITY), UINT64_MAX, 0};
    drive_unordered(session, &(Visitor){findings, .visit = visit});
    session_progress(session, NULL, 1);

    Hits hits = {g_ptr_array_new(), UINT64_MAX, 0};
    FOR_EACH_POINTER(Binary, binary, catalog_binaries(session->catalog)) {
        bool is_hit = false;
        for (unsigned i = 0; i < workers; i++)
            is_hit |=
                binary->index < findings[i].is_hit->len && findings[i].is_hit->data[binary->index];
        if (is_hit)
            g_ptr_array_add(hits.binaries, binary);
    }
    for (unsigned i = 0; i < workers; i++) {
        hits.first_time = MIN(hits.first_time, findings[i].first_time);
        hits.last_time = MAX(hits.last_time, findings[i].last_time);
        g_byte_array_unref(findings[i].is_hit);
        g_free(findings[i].frames);
    }
    hits.first_time = MIN(hits.first_time, hits.last_time);
    return hits;
}

void hits_clear(Hits *hits)
{
    g_clear_pointer(&hits->binaries, g_ptr_array_unref);
}
