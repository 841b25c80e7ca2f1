/* The records that let a file, or a live view, stand alone: what was there before it began. */
#pragma once

#include "record/ring_reader.h"

/* Reading /proc takes a while. The rings are drained into `queue` all along, or, if that is NULL,
 * the tracker's go to `meanwhile`. */
void synthesize_running(RingReader *reader, RecordQueue *queue, GByteArray *records,
                        GByteArray *meanwhile);
