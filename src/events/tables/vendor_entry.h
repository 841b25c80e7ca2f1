/* One object of a vendor's JSON file, in the kernel's pmu-events layout or Intel's perfmon one. */
#pragma once

#include "base/arena.h"
#include "events/pmu.h"

#include <jansson.h>

/* In both of these, `pmu` is a pattern for pmu_matches, and no string is NULL. */
typedef struct VendorEvent {
    const char *name, *pmu;
    Alias alias;
    const char *topic, *brief, *details;
    bool is_deprecated;
    const struct VendorEvent *same_name; /* the next event with this name, on another PMU */
} VendorEvent;

typedef struct {
    const char *name, *pmu;
    const char *formula; /* in the syntax of the kernel's tables */
    const char *groups;  /* separated by semicolons */
    const char *unit, *brief, *details;
    double scale;
    bool avoids_groups;
} VendorMetric;

/* "" for a key that is absent. */
static inline const char *entry_text(const json_t *entry, const char *key)
{
    return json_string_value(json_object_get(entry, key)) ?: "";
}

/* `core` is the PMU of an entry that names none. Each is NULL for an entry of another kind. */
VendorEvent *vendor_event_from(const json_t *entry, const char *core, Arena *arena);
VendorMetric *vendor_metric_from(const json_t *entry, const char *core, Arena *arena);

/* A perfmon metric's formula, with its letters replaced by what they stand for. */
char *perfmon_formula(const json_t *metric);
