/*
 * The flight recorder's side records. They wait here and not in the file, so that those that no
 * sample needs any more can be dropped.
 */
#pragma once

#include "perfdata/event.h"
#include "perfdata/record.h"

/* The ring reader's notes, which go through the queue among the records and never reach a file. */

/* Of a record that is in an overwritten ring. */
void side_band_buffer_note_sample(GByteArray *out, const Record *record, const Event *event);
/* Either of these follows them all. The second says that the rings are about to be drained. */
void side_band_buffer_note_end_of_samples(GByteArray *out);
void side_band_buffer_note_release(GByteArray *out);

typedef struct SideBandBuffer SideBandBuffer;

/* `first` gives the layout of side records. It has times and thread ids. */
SideBandBuffer *side_band_buffer_new(const Event *first);
void side_band_buffer_free(SideBandBuffer *side_band);

/* Tells it of records that are in the file already. */
void side_band_buffer_add_written(SideBandBuffer *side_band, Bytes records);

/* Returns the records that are for the file now, which last until the next call. */
Bytes side_band_buffer_filter(SideBandBuffer *side_band, Bytes records);

/* If that has dropped any, gives those that are left, and the time up to which none is still to
 * come. */
bool side_band_buffer_was_pruned(const SideBandBuffer *side_band, Bytes *left, u64 *watermark);
