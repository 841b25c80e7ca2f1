/* From one event as it was written to the events that it stands for on this machine. */
#pragma once

#include "events/event_sources.h"
#include "events/parse/syntax.h"
#include "events/spec.h"

typedef struct {
    EventSources *sources;
    const char *text;            /* the whole list, for errors to point into */
    const char *group_modifiers; /* already checked */
    bool only_libpfm;
    u32 *origin_count;
} ResolveContext;

/* Appends an EventSpec for each tracepoint that a glob fits, or each PMU that has the event. */
bool event_resolve(const ResolveContext *context, const EventSyntax *event, GPtrArray *found,
                   GError **error);
