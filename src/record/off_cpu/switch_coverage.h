/* Telling the refinery when switches start and stop being recorded, so that waits are measured only
 * between. */
#pragma once

#include "record/ring_reader.h"

/* Leaves the tap notes, if that has changed since the last time, or a loss of them is over. */
void switch_coverage_note(RingReader *reader);
