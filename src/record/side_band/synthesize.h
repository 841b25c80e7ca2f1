/* The records that let a file, or a live view, stand alone: what was there before it began. */
#pragma once

#include "record/ring_reader.h"

/* Reading /proc takes a while. The rings are drained into `spool` all along, or, if that is NULL,
 * the tracker's go to `meanwhile`. */
void present_describe(Tap *tap, Spool *spool, GByteArray *records, GByteArray *meanwhile);
