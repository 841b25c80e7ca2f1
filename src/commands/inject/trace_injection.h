/* What becomes of a recording's events and records when samples replace its instruction trace. */
#pragma once

#include "engine/worker.h"

typedef struct {
    GPtrArray *events; /* of the copy */
    bool keeps_only_synthesized;
} TraceInjection;

/* With `strips`, only the synthesized events and their samples are kept. */
bool trace_injection_init(TraceInjection *injection, const Header *header, bool strips,
                          GError **error);
void trace_injection_clear(TraceInjection *injection);

bool trace_injection_drops(const TraceInjection *injection, const Worker *worker);
/* Adds the worker's record to `out`, as the copy should have it, if at all. */
void trace_injection_pack(const TraceInjection *injection, const Worker *worker, GByteArray *out);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TraceInjection, trace_injection_clear)
