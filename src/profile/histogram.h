/* A profile grouped by a query's keys: the rows of a report, sorted. */
#pragma once

#include "events/logical.h"
#include "profile/rows.h"

typedef struct {
    const Profile *profile;
    const Query *query;
    GPtrArray *tables;         /* only those with samples */
    HistogramTable **table_of; /* by recorded event; NULL if it has no table */
    u32 *member_of;            /* by recorded event: its index in its table */
    Weight *weight_of;         /* by recorded event: its part of its table's total */
    RowTally *tallies;         /* in the order of the profile's `tallies_by_stack` */
    GPtrArray *all_rows;       /* shown or not */
    LogicalEvents logical;
    Arena arena;
} Histogram;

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
