/* The metrics that `stat -M` asks for, and the events that they need. */
#pragma once

#include "base/error.h"
#include "events/metrics/formula.h"
#include "events/parse/parse.h"
#include "events/tool_events.h"

#define DEEPEST_TOPDOWN_LEVEL UINT64_MAX

typedef struct {
    const VendorMetric *definition;
    const Formula *formula;
    GPtrArray *events; /* as the formula names them */
    GArray *origins;   /* u32: the EventSpec.origin of each of those */
    Arena arena;
    const char *cgroup;
    bool is_named; /* asked for by its own name, not only through a group */
} ChosenMetric;

/* A metric that is only an event which is in the list already, in other units. */
ChosenMetric *chosen_metric_of_event(const VendorMetric *definition, const EventSpec *spec);
void chosen_metric_free(ChosenMetric *metric);

typedef struct {
    GPtrArray *names;  /* comma-separated lists of metrics and groups */
    u64 topdown_level; /* the vendor's top-down groups, to this level, are wanted too */
    bool of_smis, of_transactions;
    bool avoids_groups, avoids_sharing;
    CountedScope scope;
    MessageFunction *warn;
} MetricOptions;

static inline bool metrics_are_wanted(const MetricOptions *options)
{
    return options->names->len || options->topdown_level || options->of_smis ||
           options->of_transactions;
}

/* Adds the metrics' events to the list, and returns ChosenMetrics. A member of a metric group that
 * cannot be measured here is left out, with a warning. */
GPtrArray *metrics_choose(const MetricOptions *options, EventList *list, GError **error);
