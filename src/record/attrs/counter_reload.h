/* The term ratio-to-prev, for Intel's Auto Counter Reload. It samples the previous member of a
 * group only while that counts faster than a share of this event. */
#pragma once

#include "base/error.h"
#include "events/spec.h"

/* Call it once the periods are set. Does nothing unless `spec` has the term. */
bool counter_reload_apply(const GPtrArray *specs, EventSpec *spec, GError **error);
