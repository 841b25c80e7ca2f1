/* The comparisons of --where, such as "weight>=100,cpu!=0". */
#pragma once

#include "fields/field.h"

/* Refuses a field that none of `events` records, unless `events` is NULL. */
GArray *where_parse(const char *text, const GPtrArray *events, GError **error);

/* Whether the sample passes every comparison. */
bool where_holds(const GArray *conditions, const Sample *sample);
