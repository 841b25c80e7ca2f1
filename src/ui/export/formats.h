/* A profile in the formats of other tools. */
#pragma once

#include "profile/histogram.h"
#include "ui/terminal.h"

#define SLICES_THAT_FIT UINT64_MAX

typedef struct {
    const Histogram *histogram;        /* of single events */
    const GPtrArray *tables;           /* as many as the format has room for */
    const Table *table;                /* the first of them */
    bool counts_samples;               /* rather than periods, where there is room for one number */
    bool wants_periods, wants_samples; /* the user said so */
    u64 shortest_slice;                /* of a trace, in nanoseconds; or SLICES_THAT_FIT */
    const GArray *stays;               /* on the CPUs, for a trace; or NULL */
    Teller *tell;
    Terminal *terminal;
} Conversion;

/* Whether each sample stands for a known length of time. A trace has room for one such table. */
static inline bool table_has_lengths(const Table *table)
{
    return table_is_of_time(table) || event_interval(table_event(table));
}

/* How many events' tables a format can hold. */
typedef enum { ONE_EVENT, ONE_WITH_LENGTHS, ALL_EVENTS } Room;

/* The table of the event `wanted`; or with NULL, the first that there is room for. */
GPtrArray *conversion_choose_tables(const Histogram *histogram, const char *wanted, Room room,
                                    GError **error);
void conversion_tell_of_left_out(const Histogram *histogram, GPtrArray *tables, Teller *tell);

typedef void FormatWriter(const Conversion *conversion);

FormatWriter folded_write, flame_svg_write, pprof_write;
bool pprof_is_at(const char *path);
bool folded_is_at(const char *path);
/* These need a profile with TIMELINE_EXTRAS. */
FormatWriter firefox_write, chrome_trace_write;
