/* The options that choose events. Their order matters, since some apply to those before them. */
#pragma once

#include "events/parse/parse.h"

typedef struct {
    enum {
        STEP_EVENTS,
        STEP_PROBE,
        STEP_LIBPFM_EVENTS,
        STEP_FILTER,
        STEP_EXCLUDE_SELF,
        STEP_CGROUPS
    } kind;
    const char *text; /* a probe's text is replaced by its events' names once they are added */
} SelectionStep;

typedef struct {
    GArray *steps; /* NULL if there are none */
    bool groups_all, only_user, only_kernel;
    bool wants_guests, only_guests;
    struct TemporaryProbes *probes; /* freed by whoever adds them */
} Selection;

void selection_add(Selection *selection, SelectionStep step);
void selection_clear(Selection *selection);
bool selection_has_events(const Selection *selection);
bool selection_has_cgroups(const Selection *selection);

/* Adds the events that the steps name. The caller may add its own, and must then call
 * selection_finish. */
bool selection_begin(const Selection *selection, EventList *list, GError **error);
bool selection_finish(const Selection *selection, EventList *list, GError **error);
