/* What a recording says of why its program is slow. */
#pragma once

#include "perfdata/usage.h"
#include "profile/summary/hot_path.h"
#include "profile/summary/hotspots.h"
#include "profile/waits/critical_path.h"

/* With fewer samples than this, a summary names no function. */
enum { FEWEST_SAMPLES = 20 };

typedef struct {
    Query query;
    Histogram *histogram;
    const Profile *profile;
    const Event *event; /* whose samples are the running time */
    bool has_waits;

    const Execution *command; /* of the one process that the rest descend from, or NULL */
    u64 elapsed;              /* 0 if the samples have no times */
    u32 thread_count, process_count;
    Weight running;
    TargetUsage usage;  /* without its times, if samples are filtered */
    u64 unsampled_time; /* on a CPU; 0 if it is little, or unknown */
    u64 switch_count;
    double ns_per_period; /* 0 if the event's periods cannot be told in time */

    /* The rest leaves out idle threads. */
    GHashTable *idle_threads; /* NULL without waits */
    u64 idle_time;
    u64 by_activity[ACTIVITY_COUNT];
    CriticalPath *path; /* NULL unless a whole command's is known */
    Activity main_activity;

    /* Hotspots, of which the first matter most. */
    GArray *functions, *lines, *waits, *commands;
    const Hotspot *largest_cost; /* one of those, or NULL */
    GArray *hot_path;            /* PathCall */
    /* QualityProblems, and the period that the second are a part of. */
    GArray *running_problems, *wait_problems;
    u64 wait_period;
    const Binary *without_lines; /* a hot binary of the user's that has no debug information */
    StackTree *tree;
} Summary;

/* Adds what a summary needs to the options that a profile is to be collected with. */
ReportOptions summary_options(ReportOptions options, const FilterOptions *filter,
                              const Header *header);

/* `collected` is the query of such a profile. Both must outlive the summary. */
Summary *summary_new(const Profile *profile, const Query *collected);
void summary_free(Summary *summary);

/* The part of a hotspot's period that slows the program. A sleep beside the critical path does
 * not. */
u64 summary_cost(const Summary *summary, const Hotspot *hotspot);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)
