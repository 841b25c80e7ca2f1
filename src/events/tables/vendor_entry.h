/* One object of a vendor's JSON file, in the kernel's pmu-events layout or Intel's perfmon one. */
#pragma once

#include "events/tables/vendor_table.h"

#include <jansson.h>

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
