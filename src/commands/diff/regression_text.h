/* What diff says on standard error. */
#pragma once

#include "commands/diff/regressions.h"

void diff_tell_of_left_out(const Comparison *comparison);

/* For --fail-above. True if anything tripped the gate. */
bool diff_tell_of_growth(const Comparison *comparison, Gate gate);
