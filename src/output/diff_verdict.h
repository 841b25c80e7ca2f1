/* What diff says on standard error. */
#pragma once

#include "analysis/comparison.h"

void diff_tell_of_left_out(const Comparison *comparison);

/* For --fail-above. True if a row has become slower. */
bool diff_tell_of_growth(const Comparison *comparison, double points);
