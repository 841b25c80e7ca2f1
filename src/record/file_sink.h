/* The thread that takes records from the queue, processes them, and writes one file or pipe. */
#pragma once

#include "events/record_stats.h"
#include "perfdata/usage.h"
#include "record/record_processor.h"
#include "record/record_queue.h"
#include "record/side_band/side_band_buffer.h"

#include <pthread.h>

/* The caller sets the first group of members. Until file_sink_close, only the thread may use what
 * they point to. */
typedef struct {
    RecordQueue *queue; /* NULL once the sink is closed */
    Writer *writer;
    RecordProcessor *processor; /* may be NULL */
    SideBandBuffer *side_band;  /* may be NULL; the sink frees it */
    const Header *header;       /* the events by their ids */
    RecordStats *stats;         /* of what is written */
    u64 most_bytes;             /* past this size, no more samples or switches are written */
    bool marks_rounds;          /* write FINISHED_ROUND records */
    bool has_traces;

    pthread_t thread;
    bool has_thread, shrinks_records, finishes_file;
    u64 ended_at;
    TargetUsage usage;
    _Atomic u64 file_size;
    _Atomic u64 overhead; /* the file's size less the bytes taken from the queue; it may wrap */
    GError *error;
} FileSink;

void file_sink_start(FileSink *sink);

/* The size of the file, plus what is queued unless unwinding or compression will shrink that. */
u64 file_sink_size(const FileSink *sink);
bool file_sink_is_full(const FileSink *sink);

/* Tells the thread to write what is left and finish a file that ends at `time`. Does not wait. */
void file_sink_finish(FileSink *sink, u64 time, TargetUsage usage);
/* Waits for the thread. False if writing failed. */
bool file_sink_close(FileSink *sink, GError **error);
