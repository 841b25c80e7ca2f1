/* The thread that takes records from the queue, processes them, and writes one file or pipe. */
#pragma once

#include "events/record_stats.h"
#include "record/record_processor.h"
#include "record/record_queue.h"
#include "record/side_band/side_band_buffer.h"

typedef struct {
    Writer *writer;
    RecordProcessor *processor; /* may be NULL */
    SideBandBuffer *side_band;  /* may be NULL */
    const Header *header;       /* the events by their ids */
    RecordStats *stats;         /* of what is written */
    u64 most_bytes;             /* past this size, no more samples or switches are written */
    bool marks_rounds;          /* write FINISHED_ROUND records */
    bool has_traces;
} FileSinkOptions;

typedef struct FileSink FileSink;

/* Until file_sink_close, only the thread may use what the options point to. */
FileSink *file_sink_start(RecordQueue *queue, FileSinkOptions options);

/* The size of the file, plus what is queued unless unwinding or compression will shrink that. */
u64 file_sink_size(const FileSink *sink);
bool file_sink_is_full(const FileSink *sink);

/* Tells the thread to write what is left and finish a file that ends at `time`. Does not wait. */
void file_sink_finish(FileSink *sink, u64 time);
/* Waits for the thread and frees the sink. False if writing failed. */
bool file_sink_close(FileSink *sink, GError **error);
