/* A shared object that chooses samples: see perf_dlfilter.h. It gets one at a time. */
#pragma once

#include "engine/worker.h"

typedef struct Dlfilter Dlfilter;

/* Loads a filter and calls its `start`. `arguments` must outlive it. */
Dlfilter *dlfilter_start(const char *name, const GPtrArray *arguments, GError **error);
/* Calls its `stop`. Fails if that does, or if the filter failed on a sample. */
bool dlfilter_stop(Dlfilter *filter, GError **error);
void dlfilter_free(Dlfilter *filter);

/* Whether the worker's sample is kept. `is_selected` is the verdict of the other filters. */
bool dlfilter_keeps(Dlfilter *filter, Worker *worker, bool is_selected);
bool dlfilter_has_failed(const Dlfilter *filter);

/* Lists the filters in the current folder and in perf's. */
void dlfilters_write(bool is_verbose, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dlfilter, dlfilter_free)
