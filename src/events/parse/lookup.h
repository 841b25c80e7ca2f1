/* Finding what an event's name, or a PMU's, stands for. This is the first half of resolving it. */
#pragma once

#include "events/parse/resolve.h"

typedef struct {
    const ResolveContext *context;
    EventSources *sources;
    const EventSyntax *event;
    const char *head;       /* the name, up to its first colon */
    const char *modifiers;  /* the end of the name, once it is known to be that */
    const Term *named_term; /* in "pmu/name,term/", the one that is an event's name */
    GPtrArray *found;
    size_t blame; /* where an error points */
    GError **error;
} Resolver;

/* Adds to `found` the events that the name gives, as yet without terms, modifiers or names. */
bool event_look_up(Resolver *resolver);
