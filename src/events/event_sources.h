/* The sources of event names on this machine: sysfs, vendors' tables and tracefs. The last two are
 * read on first use. */
#pragma once

#include "events/pmu.h"
#include "events/tables/vendor_table.h"

typedef struct {
    GPtrArray *pmus;
    unsigned core_count;   /* core PMUs come first; a hybrid processor has several */
    const char *only_core; /* the one core PMU to look names up on; NULL: all */
    const char *only_pmu;  /* a pattern: of the PMUs that have an event, those to keep; or NULL */
    VendorTable *table;
    int tracefs;
    Arena listed; /* holds the strings of listing_collect */
} EventSources;

void event_sources_init(EventSources *sources);
void event_sources_clear(EventSources *sources);

/* Set `only_core`, from a kind such as "atom" or its PMU's name, and `only_pmu`. */
bool event_sources_choose_core(EventSources *sources, const char *kind, GError **error);
bool event_sources_choose_pmus(EventSources *sources, const char *pattern, GError **error);

/* NULL if the tables are damaged. */
const VendorTable *event_sources_table(EventSources *sources, GError **error);
/* -1 on failure. */
int event_sources_tracefs(EventSources *sources, GError **error);

/* From sysfs, or from the vendor's table if that has been read. */
bool event_sources_alias(const EventSources *sources, const Pmu *pmu, const char *name,
                         Alias *alias);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EventSources, event_sources_clear)
