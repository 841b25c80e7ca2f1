/* Counts added up for showing: by line, which is mostly an event, and by part of the machine. */
#pragma once

#include "base/intern.h"
#include "commands/stat/counts.h"

typedef enum {
    SPLIT_NONE,
    SPLIT_CPU,
    SPLIT_CORE,
    SPLIT_DIE,
    SPLIT_SOCKET,
    SPLIT_NODE,
    SPLIT_THREAD
} Split;

typedef struct {
    Split split;
    const GArray *places; /* CpuPlace */
    bool scales;          /* an event that took turns is estimated for the whole time */
    bool merges_core_kinds, keeps_pmus_apart;
} AggregationOptions;

/* A quantity over several runs. */
typedef struct {
    double count, mean, squares;
} Average;

void average_add(Average *average, double value);
/* The standard error of the mean. */
double average_error(const Average *average);

typedef struct {
    const EventSpec *spec; /* the first */
    const char *name;
    unsigned spec_count;
    bool is_supported;
    bool is_of_kinds; /* of core: it counts on only some of them, or is the sum over them */
} Line;

typedef struct {
    Average value;           /* before the event's own scale */
    double enabled, running; /* of all the runs */
    double due;              /* how much of `enabled` was on its kind of core */
    unsigned cpu_count;
    bool is_present;
} Cell;

typedef struct {
    i32 key[3];
    char *label;
    Cell *cells; /* for each line */
} Part;

typedef struct {
    AggregationOptions options;
    GArray *lines;
    u32 *line_of_event;
    InternTable *parts;
    GArray *durations; /* double: the nanoseconds of each run */
    Average duration;
} Aggregation;

/* The counts give the lines their names, so the events must have been opened. */
Aggregation *aggregation_new(const AggregationOptions *options, const CountSet *counts);
void aggregation_free(Aggregation *aggregation);

/* Adds a run, or with `before` what has been counted since then. */
void aggregation_add(Aggregation *aggregation, const CountSet *counts, const CountSet *before);

/* In order. Free only the array. */
GPtrArray *aggregation_parts(const Aggregation *aggregation);

/* NaN if it was not counted. */
double cell_value(const Cell *cell);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aggregation, aggregation_free)
