/* Counts added up for showing: by event, and by CPU, core, socket or thread. */
#pragma once

#include "base/intern.h"
#include "commands/stat/split.h"

/* A quantity over several runs. */
typedef struct {
    double count, mean, squares;
} Average;

/* The standard error of the mean, and that as a percentage of the mean. */
double average_error(const Average *average);
double average_relative_error(const Average *average);

/* An event as it is shown. It may be the sum of events on several PMUs. */
typedef struct {
    const EventSpec *spec; /* the first of those */
    const char *name;
    unsigned spec_count;
    bool is_supported;
    bool is_of_kinds; /* it counts on only some kinds of core, or is the sum over the kinds */
} MergedEvent;

typedef struct {
    AggregationOptions options;
    GArray *events;        /* MergedEvent */
    GPtrArray *aggregates; /* sorted by key */
    GArray *durations;     /* double: the nanoseconds of each run */
    Average duration;

    u32 *merged_index_of;
    InternTable *by_key;
} Aggregation;

/* What counts are added up over: one of the things that Split names, or everything. */
typedef struct {
    const Aggregation *aggregation;
    SplitKey key;
    char *label;
    GArray *totals; /* a CountTotal for each MergedEvent */
} Aggregate;

/* One event's count in one aggregate. */
typedef struct {
    const Aggregate *aggregate;
    const MergedEvent *merged;
    Average value;           /* before the event's own scale */
    double enabled, running; /* of all the runs */
    double due;              /* how much of `enabled` was on its kind of core */
    unsigned cpu_count;
    bool is_present;
    bool is_hidden;    /* it is the sum of a core, which another CPU's row shows */
    const char *label; /* its aggregate's, or that core's */
} CountTotal;

/* The events must have been opened, since that can change their names. */
Aggregation *aggregation_new(const AggregationOptions *options, const CountSet *counts);
void aggregation_free(Aggregation *aggregation);

/* Adds a run, or with `before` what has been counted since then. */
void aggregation_add(Aggregation *aggregation, const CountSet *counts, const CountSet *before);

/* NaN if it was not counted. */
double total_value(const CountTotal *total);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aggregation, aggregation_free)
