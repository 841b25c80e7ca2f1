/* Holds the flight recorder's side-band records back from the file, so that those that no sample
 * needs any more can be dropped. */
#pragma once

#include "perfdata/event.h"
#include "perfdata/record.h"

/* Notes are records of the ring reader's own, which go through the queue and never reach a file. */

/* Notes a sample that is still in an overwritten ring buffer. */
void side_band_buffer_note_sample(GByteArray *out, const Record *record, const Event *event);
/* One of these two follows the sample notes. The second says that the ring buffers are about to be
 * drained. */
void side_band_buffer_note_end_of_samples(GByteArray *out);
void side_band_buffer_note_release(GByteArray *out);

typedef struct SideBandBuffer SideBandBuffer;

/* `first` gives the layout of side-band records, which must include times and thread ids. */
SideBandBuffer *side_band_buffer_new(const Event *first);
void side_band_buffer_free(SideBandBuffer *buffer);

/* Adds records that are already in the file. */
void side_band_buffer_add_written(SideBandBuffer *buffer, Bytes records);

/* Returns the records to write now, which are valid until the next call. */
Bytes side_band_buffer_filter(SideBandBuffer *buffer, Bytes records);

/* True if the last filter dropped records. Gives those that are left, and the time up to which none
 * is still to come. */
bool side_band_buffer_was_pruned(const SideBandBuffer *buffer, Bytes *left, u64 *watermark);
