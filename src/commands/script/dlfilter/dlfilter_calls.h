/* What a dlfilter is told of a sample, and the functions that it calls to learn more. */
#pragma once

#include "commands/script/dlfilter/perf_dlfilter.h"
#include "engine/worker.h"

/* The `ctx` of the interface. */
typedef struct {
    const GPtrArray *arguments;
    Worker *worker; /* NULL between samples */
    bool is_filtered;
    struct perf_dlfilter_sample sample;
    struct perf_dlfilter_al ip, address;
    Attr attr;
    GArray *words; /* u64: the chain and the branches, aligned and in this machine's byte order */
    GString *comm;
    GHashTable *build_ids; /* by Binary */
} DlfilterContext;

extern const struct perf_dlfilter_fns dlfilter_calls;

void dlfilter_context_init(DlfilterContext *context, const GPtrArray *arguments);
void dlfilter_context_clear(DlfilterContext *context);
/* Describes the worker's sample in `context->sample`. */
void dlfilter_context_enter(DlfilterContext *context, Worker *worker, bool is_filtered);
