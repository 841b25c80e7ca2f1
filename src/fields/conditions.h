/* The comparisons of --where, such as "weight>=100,cpu!=0". */
#pragma once

#include "fields/field.h"

/* Returns an array for conditions_hold. */
GArray *conditions_parse(const char *text, const GPtrArray *events, GError **error);
bool conditions_hold(const GArray *conditions, const Sample *sample);
