/* The events and metrics that a vendor's JSON files define for this processor. */
#pragma once

#include "base/arena.h"
#include "events/pmu.h"

#define NO_TABLES_ADVICE                                                                           \
    "there are no event tables for this processor ('make event-tables' installs Debian's, or set " \
    "PERCH_EVENT_TABLES)"

/* In both of these, `pmu` is a pattern for pmu_matches, and no string is NULL. */
typedef struct VendorEvent {
    const char *name, *pmu;
    Alias alias;
    const char *topic, *brief, *details;
    bool is_deprecated;
    const struct VendorEvent *namesake; /* on another PMU */
} VendorEvent;

typedef struct {
    const char *name, *pmu;
    const char *formula; /* in the syntax of the kernel's tables */
    const char *groups;  /* with semicolons between */
    const char *unit, *brief, *details;
    double scale;
    bool avoids_groups;
} VendorMetric;

typedef struct {
    GPtrArray *events, *metrics;
    GHashTable *events_by_name;
    Arena arena;
} VendorTable;

/* With no folder of tables, or none in it for this processor, the table is empty. */
VendorTable *vendor_table_load(const GPtrArray *pmus, GError **error);
void vendor_table_free(VendorTable *table);

/* Case does not matter. */
const VendorEvent *vendor_table_event(const VendorTable *table, const Pmu *pmu, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VendorTable, vendor_table_free)
