/* A SystemHistory as lanes of bars, for the SVG and the page to draw. */
#pragma once

#include "profile/sched/system_history.h"

typedef enum {
    BAR_RUNNING,
    BAR_HIGHLIGHTED, /* running, too */
    BAR_WAITING,     /* for a CPU */
    BAR_BLOCKED,
    BAR_UNRECORDED, /* a CPU, which may have been running anything */
    BAR_IDLE_STATE,
    BAR_FREQUENCY,
    BAR_IO, /* and those after it, one for each IoKind */
    BAR_FAILED = BAR_IO + IO_POLL + 1,
    BAR_KINDS
} BarKind;

typedef struct {
    u64 start, end;
    BarKind kind;
    float level; /* from 0 to 1: its height, where that stands for `value` */
    union {
        const CpuSlice *slice; /* that is running, or comes after the wait; may be NULL */
        struct {
            u64 value;           /* an idle state, kHz, bytes or an errno */
            u64 calls, in_calls; /* how many, and how long they really took */
        };
    };
} Bar;

typedef enum { LANE_CPU, LANE_IDLE_STATES, LANE_FREQUENCY, LANE_TASK, LANE_IO } LaneKind;

typedef struct {
    LaneKind kind;
    i32 id;           /* a CPU, or a thread */
    const char *comm; /* of a thread */
    const Task *task; /* of LANE_TASK */
    GArray *bars;     /* in order, and without overlaps */
} ChartLane;

typedef struct {
    GPtrArray *processes; /* if there are any, only the threads of these names or ids */
    u64 least_threads;    /* 0: none at all */
    const char *highlighted_name;
    u64 highlighted_length; /* 0: none */
    bool omits_power, follows_topology;
    bool skips_eagain;
    u64 shortest_io, io_merge_distance;
} TimechartOptions;

typedef struct {
    const SystemHistory *history;
    const TimechartOptions *options;
    GArray *lanes;
    guint omitted_threads;
} Timechart;

void timechart_clear(Timechart *chart);

/* Adds the part of a bar that is inside the chart. */
void timechart_add_bar(const Timechart *chart, GArray *bars, Bar bar);
Bar timechart_running_bar(const Timechart *chart, const CpuSlice *slice);
/* Sets each bar's level from its value. */
void bars_set_levels(GArray *bars, u64 largest_value);

/* A thread that could have a lane. */
typedef struct {
    const void *thread;
    const char *comm;
    i32 pid, tid;
    double percent; /* how active it was */
} ChartThread;

/* Leaves those that get one, in order of their ids, but with the barely active last. */
void timechart_choose_threads(Timechart *chart, GArray *candidates);

static inline bool bar_is_running(const Bar *bar)
{
    return bar->kind == BAR_RUNNING || bar->kind == BAR_HIGHLIGHTED;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Timechart, timechart_clear)
