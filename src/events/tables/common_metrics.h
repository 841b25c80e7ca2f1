/* The metrics that need no vendor's table, as the kernel itself names their events. */
#pragma once

#include "events/tables/vendor_entry.h"

#define SMI_METRICS "smi"
#define TRANSACTION_METRICS "transaction"

/* Adds VendorMetrics to the vendor's, except where it has one of that name. */
void common_metrics_add(const GPtrArray *pmus, GPtrArray *metrics);

/* The metric that is this event's usual rate or ratio; or NULL. A rate's scale applies to events
 * per nanosecond. */
const VendorMetric *common_metric_of(const Attr *attr);
