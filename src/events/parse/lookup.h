/* The first half of resolving an event: finds what its name, or its PMU's name, stands for. */
#pragma once

#include "events/event_sources.h"
#include "events/parse/syntax.h"
#include "events/spec.h"

/* What all the events of one list share. */
typedef struct {
    EventSources *sources;
    const char *text;            /* the whole list, for errors to point into */
    const char *group_modifiers; /* already checked */
    bool only_libpfm;
    u32 *origin_count;
} ResolveContext;

typedef struct {
    const ResolveContext *context;
    EventSources *sources;
    const EventSyntax *event;
    const char *head;       /* the name, up to its first colon */
    const char *modifiers;  /* the modifiers at the end of the name, once they are identified */
    const Term *named_term; /* in "pmu/name,term/", the term that is an event's name */
    GPtrArray *found;
    size_t error_offset; /* where an error's caret points */
    GError **error;
} Resolver;

/* Adds the events that the name gives to `found`, still without terms, modifiers or names. */
bool event_look_up(Resolver *resolver);
