/* Holds the flight recorder's side-band records back from the file, so that those that no sample
 * needs any more can be dropped. */
#pragma once

#include "perfdata/event.h"
#include "perfdata/record.h"

/* Notes are records of the ring reader's own, which go through the queue and never reach a file. */
enum {
    NOTE_OF_SAMPLE = 2 << 20, /* it is still in an overwritten ring buffer */
    NOTE_OF_END,              /* of those samples */
    NOTE_OF_RELEASE,          /* the same, and the ring buffers are about to be drained */
};

/* A RecordCopier, whose context is the Header. */
void side_band_buffer_note_sample(void *header, const Record *record, GByteArray *out);

typedef struct {
    const Event *first;
    GByteArray *bytes; /* the records that are held */
    GByteArray *out;
    GArray *records; /* SideBandRecord */
    GArray *samples; /* SampledThread */
    size_t prune_at;
    u64 latest, watermark; /* no record up to the watermark is still to come */
    bool is_released;
    bool was_pruned; /* by the last filter */
} SideBandBuffer;

/* `first` gives the layout of side-band records, which must include times and thread ids. `written`
 * are the records that are already in the file. */
SideBandBuffer *side_band_buffer_new(const Event *first, Bytes written);
void side_band_buffer_free(SideBandBuffer *buffer);

/* Returns the records to write now, which are valid until the next call. */
Bytes side_band_buffer_filter(SideBandBuffer *buffer, Bytes records);
