/* A profile grouped by a query's keys: the rows of a report, sorted. */
#pragma once

#include "profile/rows.h"

Histogram *histogram_new(const Profile *profile, const Query *query);
void histogram_free(Histogram *histogram);

const char *table_name(const Histogram *histogram, const HistogramTable *table);
/* Finds a table by its event's name, with or without modifiers. The error speaks of --event. */
HistogramTable *histogram_find_table(const Histogram *histogram, const char *wanted,
                                     GError **error);

/* The recorded events, one for each kind of core, that `event` is the sum of. Empty if it is not a
 * sum. */
GPtrArray *histogram_parts(const Histogram *histogram, const Event *event);

/* Whether all the selected samples have the same period, so that counting them loses nothing. */
bool table_is_uniform(const HistogramTable *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Histogram, histogram_free)
