/* What `stat` counts: the events named or the default ones, with those of -d and of metrics. */
#pragma once

#include "events/metrics/metrics.h"
#include "events/selection.h"

typedef struct {
    Selection selection;
    MetricOptions metrics;
    unsigned detail;
    const char *core_kind, *pmus, *each_cgroup;
    const GArray *ports; /* RootPorts, whose traffic is counted in place of all else; or NULL */
    bool counts_nothing;
} EventChoice;

/* Adds the events to the list, and returns the ChosenMetrics. */
GPtrArray *event_choice_apply(const EventChoice *choice, bool of_whole_cpus, EventList *list,
                              GError **error);
