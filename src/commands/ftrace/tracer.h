/* The use of one of ftrace's tracers: in an instance of perch's own, or at the top level of tracefs
 * if this kernel's instances lack that tracer. Every change is undone in the end. */
#pragma once

#include "commands/ftrace/undo_log.h"

#define GRAPH_TRACER "function_graph"
#define FUNCTION_TRACER "function"
#define NO_TRACER "nop" /* for tracepoints alone */

typedef struct {
    const char *name;
    char *folder; /* from the root of tracefs: the instance, or "." */
    int tracefs, lock;
    bool is_exclusive; /* nobody else uses what all instances share */
    UndoLog undo;
    MessageFunction *explain;
} Tracer;

/* Leaves tracing off. Close the tracer even if this fails; a zeroed one may be closed too. */
bool tracer_open(Tracer *tracer, const char *name, MessageFunction *explain, GError **error);
/* Its files must have been closed. */
void tracer_close(Tracer *tracer);

/* Fails if anyone else would get a change to what all instances share. */
bool tracer_claim_shared_settings(Tracer *tracer, GError **error);
bool tracer_switch(const Tracer *tracer, bool on);

bool tracer_has(const Tracer *tracer, const char *file);
/* NULL if there is no such file. */
char *tracer_read(const Tracer *tracer, const char *file);
/* Opens a file whose reads do not wait; -1 on failure. */
int tracer_open_pipe(const Tracer *tracer, const char *file, GError **error);

/* How many events did not fit in the buffers of these CPUs. */
u64 tracer_lost_events(const Tracer *tracer, const GArray *cpus);
