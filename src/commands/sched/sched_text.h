/* Prints the results of `sched`. In JSON, each table is a member of an object that is open. */
#pragma once

#include "commands/sched/latency.h"
#include "commands/sched/replay.h"
#include "commands/sched/timehist.h"
#include "ui/table/printer.h"

void latency_write(const GArray *rows, TableOutput *output);
void latency_histogram_write(const LatencyHistogram *histogram, TableOutput *output);

typedef struct {
    const TimehistOptions *options;
    TableOutput *output;
    guint cpu_count;
    TablePrinter *printer; /* private */
} TimehistTable;

/* Writes the heading. Pass the table to timehist_table_add with each row, and then end it. */
void timehist_table_begin(TimehistTable *table);
TimehistHandler timehist_table_add;
void timehist_table_end(TimehistTable *table);

/* With `by_state`, text shows the kinds of waiting in place of the shortest and longest runs. */
void sched_summary_write(const SchedSummary *summary, const Schedule *schedule, bool by_state,
                         TableOutput *output);

typedef struct {
    bool is_compact, is_fuzzy, has_colour;
    GArray *cpus, *coloured_cpus; /* int, ascending, or NULL */
    const Filter *coloured_tasks;
    GStrv names; /* NULL: all */
} MapOptions;

/* Writes a line for each switch, as the schedule is read. */
void sched_map_write(Schedule *schedule, const MapOptions *options, guint cpu_count,
                     TableOutput *output);

void replay_plan_write(const ReplayPlan *plan, GString *out);
/* `total` is the sum of the first `count` replays, which include `last`. */
void replay_times_write(const ReplayTimes *last, const ReplayTimes *total, u64 count, GString *out);
