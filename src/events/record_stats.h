/* Counts of the records in a recording, including the lost, the throttled and the malformed. */
#pragma once

#include "events/throttling.h"
#include "perfdata/auxtrace/synthesized.h"
#include "perfdata/header.h"

typedef struct {
    u64 samples, lost;
    Throttling throttling;
} EventStats;

/* Too short, or with an unknown event id. */
typedef struct {
    u64 count, first_offset;
    u32 first_type;
} MalformedRecords;

/* Stacks that end early, in one binary and for one reason. */
typedef struct {
    const Event *event;
    CutReason reason;
    u32 binary;
    u64 count;
} CutStacks;

typedef struct {
    u64 records[RECORD_TYPE_COUNT];
    u64 unknown_records;
    u64 lost_records;         /* from LOST records, which the kernel writes when a ring was full */
    u64 lost_samples;         /* from LOST_SAMPLES records; mostly the same losses again */
    u64 filtered_samples;     /* left out on purpose, by record --filter or the term nr */
    bool lost_copies_of_hits; /* an event that copies the stack at every hit lost records */
    u64 lost_side_band;       /* side-band records, about mappings and threads */
    u64 gaps;                 /* how often the side-band buffer was full */
    /* How often the recorder lowered its rate; by what factor at last, and at most; or 0. */
    u64 rate_lowerings, rate_divisor, largest_rate_divisor;
    u64 aux_bytes, aux_overflows;
    u64 aux_gaps;             /* AUX records whose trace lacks a part, though there was room */
    u64 unsynchronised_bytes; /* of an instruction trace, where decoding cannot start */
    u64 trace_errors[TRACE_ERROR_COUNT];
    u32 binary_without_code; /* the first that an instruction trace could not be followed in */
    GArray *cuts; /* CutStacks, among samples printed one by one; a report counts its own */
    u64 stitched_stacks;
    MalformedRecords malformed;
    GArray *events; /* EventStats */
    /* Only in a part, where these wait for the records before them. */
    GArray *throttles, *divisors;
    /* kernel.perf_event_max_sample_rate, if this process does the sampling; otherwise 0. */
    u64 first_rate_limit, last_rate_limit;
} RecordStats;

/* How a logical event was throttled. Times are estimates, and 0 if the records give no basis. */
typedef struct {
    char *name;
    u64 times;
    double stopped_ns, sampled_ns;
    u64 first_rate, last_rate; /* the limit on a stream, in samples a second; or 0 */
} Throttled;

void record_stats_init(RecordStats *stats, guint events);
void record_stats_clear(RecordStats *stats);

/* Counts of a part of a recording can be made on their own, and added in the file's order. */
void record_stats_init_part(RecordStats *part, guint events);
void record_stats_add_part(RecordStats *stats, const RecordStats *part);

static inline EventStats *record_stats_of(const RecordStats *stats, const Event *event)
{
    return &g_array_index(stats->events, EventStats, event->index);
}

static inline u64 record_stats_lost(const RecordStats *stats)
{
    return MAX(stats->lost_records, stats->lost_samples);
}

void record_stats_add_malformed(RecordStats *stats, const Record *record);
void record_stats_add_cuts(RecordStats *stats, const CutStacks *cuts);
/* Adds what a worker has counted: malformed records and cut stacks. */
void record_stats_add_flaws(RecordStats *stats, const RecordStats *own);

void record_stats_add_other(RecordStats *stats, const Header *header, const Record *record,
                            const Event *event);

/* `event` is NULL only for a sample that no event owns. */
static inline void record_stats_add(RecordStats *stats, const Header *header, const Record *record,
                                    const Event *event)
{
    if (G_UNLIKELY(record->type != PERF_RECORD_SAMPLE)) {
        record_stats_add_other(stats, header, record, event);
        return;
    }
    stats->records[PERF_RECORD_SAMPLE]++;
    if (event)
        record_stats_of(stats, event)->samples++;
    else
        record_stats_add_malformed(stats, record);
}

/* Returns a Throttled for each throttled event. `release` is the kernel's, or NULL. */
GArray *record_stats_throttled(const RecordStats *stats, const GPtrArray *events,
                               const char *release);

static inline bool throttled_has_share(const Throttled *throttled)
{
    return throttled->stopped_ns > 0 && throttled->sampled_ns > 0;
}

/* How much of the event went unsampled, if that is known. */
static inline double throttled_percent(const Throttled *throttled)
{
    return 100 * throttled->stopped_ns / (throttled->stopped_ns + throttled->sampled_ns);
}
