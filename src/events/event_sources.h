/* The sources of event names on this machine: sysfs, vendors' tables and tracefs. The last two are
 * read on first use. */
#pragma once

#include "events/pmu.h"
#include "events/tables/vendor_table.h"

typedef struct {
    GPtrArray *pmus;
    unsigned core_count;   /* core PMUs come first; a hybrid processor has several */
    const char *only_core; /* the one core PMU to look names up on; NULL: all */
    VendorTable *table;
    int tracefs;
    Arena listed; /* holds the strings of listing_collect */
} EventSources;

void event_sources_init(EventSources *sources);
void event_sources_clear(EventSources *sources);

/* Empty if there are no tables for this processor; NULL if they are damaged. */
const VendorTable *event_sources_table(EventSources *sources, GError **error);
/* -1 on failure. */
int event_sources_tracefs(EventSources *sources, GError **error);

/* From sysfs, or from the vendor's table if that has been read. */
bool event_sources_alias(const EventSources *sources, const Pmu *pmu, const char *name,
                         Alias *alias);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EventSources, event_sources_clear)
