/* The events and metrics that a vendor's JSON files define for this processor. */
#pragma once

#include "events/tables/vendor_entry.h"

#define NO_TABLES_ADVICE                                                                           \
    "there are no event tables for this processor ('make event-tables' installs Debian's, or set " \
    "PERCH_EVENT_TABLES)"

typedef struct {
    GPtrArray *events, *metrics; /* the metrics end with those of common_metrics.h */
    bool is_from_vendor;         /* it has more than those */
    GHashTable *events_by_name;
    Arena arena;
} VendorTable;

/* The table has only the common metrics if there is no folder of tables, or none in it for this
 * processor. */
VendorTable *vendor_table_load(const GPtrArray *pmus, GError **error);
void vendor_table_free(VendorTable *table);

/* Case does not matter. */
const VendorEvent *vendor_table_event(const VendorTable *table, const Pmu *pmu, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VendorTable, vendor_table_free)
