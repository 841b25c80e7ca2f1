/* A profile grouped by a query's keys: the rows of a report, sorted. */
#pragma once

#include "events/logical.h"
#include "profile/rows.h"

typedef struct {
    const Profile *profile;
    const Query *query;
    GPtrArray *tables; /* only those with samples */
    Table **table_of;  /* by recorded event; NULL if it has none */
    u32 *member_of;    /* by recorded event: its place in its table */
    Weight *weight_of; /* by recorded event: its part of its table's total */
    LogicalEvents logical;
    Arena arena;
} Histogram;

Histogram *histogram_new(const Profile *profile, const Query *query);
void histogram_free(Histogram *histogram);

const char *table_name(const Histogram *histogram, const Table *table);
/* By its name, which may lack its modifiers. The error is for an option --event. */
Table *histogram_find_table(const Histogram *histogram, const char *wanted, GError **error);

/* The recorded events that one of a table's is the sum of; none if it was recorded as it is. */
GPtrArray *histogram_parts(const Histogram *histogram, const Event *event);

/* Whether all its selected samples have one period, so that counting them is as good. */
bool table_is_uniform(const Table *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Histogram, histogram_free)
