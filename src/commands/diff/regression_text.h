/* The messages that diff prints on standard error. */
#pragma once

#include "commands/diff/regressions.h"

void diff_warn_of_left_out(const Comparison *comparison);

/* Reports the result of --fail-above. True if the check fails. */
bool diff_report_regressions(const Comparison *comparison, Gate gate);
