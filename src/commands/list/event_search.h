/* Which events `list` shows. */
#pragma once

#include "events/listing.h"

typedef struct {
    char *const *words; /* kinds such as "sw", globs, or parts of names; none for all */
    const char *pmu;
    bool includes_deprecated;
} EventSearch;

/* A mask of the ListedKinds that the search can find. */
u64 event_search_kinds(const EventSearch *search);

/* Returns an array of ListedEvent. Generic events that this machine lacks are left out. */
GArray *event_search(const EventSearch *search, EventSources *sources);
