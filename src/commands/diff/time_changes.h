/* diff's default: how each row's self and inclusive time changed, and which rows explain that. An
 * event that is not a time has counts in its place. */
#pragma once

#include "commands/diff/comparison.h"

/* Adds the Changes to a comparison, and rows for callers, and sorts the rows anew. */
void time_changes_find(Comparison *comparison);

/* The nanoseconds that one unit of the event's period stands for; 0 if that is unknown. For cycles
 * it is an estimate, and the same for all the recordings. */
double time_per_period(const Comparison *comparison, const ComparedEvent *compared);
