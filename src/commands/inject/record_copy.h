/* Takes each record of a recording through inject's changes, and writes what is left. */
#pragma once

#include "commands/inject/injection_options.h"
#include "commands/inject/jit_injection.h"
#include "commands/inject/mmap_rewriter.h"
#include "commands/inject/sample_rewriter.h"
#include "commands/inject/sched_stat.h"
#include "commands/inject/trace_injection.h"
#include "perfdata/io/writer.h"

#define HAS_AUX_DATA                                                                              \
    "it has hardware trace (AUX) data, which perch cannot copy (--itrace makes samples of Intel " \
    "PT and CoreSight)"

typedef struct {
    const InjectionOptions *options;
    Session *session;
    Writer *writer;
    bool is_pipe;
    JitInjection *jit;
    const TraceInjection *trace; /* NULL without one */
    SchedStat *delays;           /* likewise */
    SampleRewriter *samples;
    const MmapRewriter *mmaps;
    const GPtrArray *events; /* the recording's, with their new attrs */
    Stack places;
    GHashTable *seen; /* binaries */
    GArray *build_ids;
    GByteArray *out;
    GError *error;
} Injection;

/* Writes the whole copy, or sets `error`. */
void record_copy_run(Injection *injection);
