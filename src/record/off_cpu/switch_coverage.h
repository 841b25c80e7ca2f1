/* Tells the record processor when context switches start and stop being recorded, so that waits are
 * measured only while they are. */
#pragma once

#include "record/rings/ring_reader.h"

/* Adds notes to the reader's next round: its time, whether switches were enabled or disabled, and
 * the threads after a loss of switches. */
void switch_coverage_note(RingReader *reader);
