/* What diff --fail-above says. */
#pragma once

#include "commands/diff/regressions/regressions.h"

/* Reports the regressions, and returns whether the check passes. */
bool growth_check(const Comparison *comparison, GrowthLimit limit);
