/* Most samples repeat an earlier one's bytes, but for the time and the period. While the mappings
 * stay the same, those are counted without being decoded. */
#pragma once

#include "profile/collect/tally_writer.h"

/* As tally_writer_count for each sample of a batch, which must be in memory. */
void tally_writer_count_batch(TallyWriter *writer, Worker *worker, Batch batch);
