/* Every name that -e and -M take on this machine, for `list`, completion and "did you mean". */
#pragma once

#include "base/suggestion.h"
#include "events/event_sources.h"

typedef enum {
    LISTED_HARDWARE,
    LISTED_SOFTWARE,
    LISTED_TOOL,
    LISTED_SENSOR,
    LISTED_CACHE,
    LISTED_PMU,
    LISTED_VENDOR,
    LISTED_FORM, /* not a name, but a way to write events */
    LISTED_TRACEPOINT,
    LISTED_METRIC,
    LISTED_METRIC_GROUP,
    LISTED_SDT,    /* `list` adds these, as they are read from binaries */
    LISTED_LIBPFM, /* for --pfm-events, even where there are tables */
    LISTED_KIND_COUNT,
} ListedKind;

/* The others are listed only on request: markers take opening every file of the build-id cache. */
#define LISTED_USUALLY (BIT(LISTED_SDT) - 1)
#define LISTED_FROM_TABLES (BIT(LISTED_VENDOR) | BIT(LISTED_METRIC) | BIT(LISTED_METRIC_GROUP))

/* Any string but the name may be NULL. The strings last as long as the EventSources. */
typedef struct {
    ListedKind kind;
    const char *name, *alias, *pmu, *topic, *brief, *details;
    const char *definition; /* an event's terms, a PMU's names for them, or a metric's formula */
    Attr attr;              /* of a generic event */
    bool is_deprecated;
} ListedEvent;

/* Returns an array of ListedEvent, sorted by kind. `kinds` is a mask. A source that cannot be read
 * is left out. */
GArray *listing_collect(EventSources *sources, u64 kinds);

/* These offer a Suggestion the names of all events, or of one PMU's. */
void listing_offer(EventSources *sources, Suggestion *suggestion);
void listing_offer_on(EventSources *sources, const Pmu *pmu, Suggestion *suggestion);
