/* Turns Intel PT and CoreSight traces into ordinary samples, so that nothing above deals with them.
 *
 *   AUX areas -> segments    cut at synchronisation points              segment_queue
 *             -> ranges      decoded by all workers                     pt/, etm/, flow
 *             -> parts       summed up, and put in time order           part, part_queue
 *             -> records     made by all workers                        synthesis
 *
 * The records do not depend on the number of workers. */
#pragma once

#include "base/os/thread_pool.h"
#include "events/record_stats.h"
#include "hwtrace/itrace_options.h"
#include "perfdata/auxtrace/aux_index.h"
#include "process/model.h"

typedef struct HardwareTrace HardwareTrace;

typedef struct {
    const AuxIndex *index;
    Header *header; /* which gets the synthesized events */
    const Model *model;
    const Catalog *catalog;
    Pool *pool;
    RecordStats *stats;
    bool is_64_bit;
} TraceSetting;

/* NULL, with the reason, if the trace cannot be decoded. */
HardwareTrace *hardware_trace_new(const TraceSetting *setting, const ItraceOptions *options,
                                  GError **error);
void hardware_trace_free(HardwareTrace *trace);

/* Whether its times are measured. Otherwise they are those of nearby records, or absent. */
bool hardware_trace_has_clock(const HardwareTrace *trace);

/* Samples outside these times may then be left out. */
void hardware_trace_limit_times(HardwareTrace *trace, u64 first, u64 last);

/* Records in time order, in this machine's byte order. A sample starts with its event's id. */
typedef struct {
    GBytes *block; /* which the receiver must reference to keep them */
    Bytes bytes;
    u32 count;
    u64 time, last_time; /* in a recording without times, one position for them all */
} TraceRecords;

typedef void TraceRecordsTaker(void *context, const TraceRecords *records);

typedef struct {
    u64 horizon; /* no later record is expected to be before this time */
    double progress;
    bool has_ended, has_read_failed;
} TraceStep;

/* Passes on the next few megabytes of records. The index and the model must be complete. */
TraceStep hardware_trace_next(HardwareTrace *trace, TraceRecordsTaker *take, void *context);
/* Waits for the workers, which may be decoding ahead. The next pass starts from the beginning. */
void hardware_trace_stop(HardwareTrace *trace);
