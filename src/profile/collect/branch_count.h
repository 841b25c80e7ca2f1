/* Counts a sample by its branch stack: as branches, as the basic blocks between them, or whole,
 * with the branches as its history. */
#pragma once

#include "profile/collect/tally_writer.h"

/* The writer's `key` must have the context of the worker's current sample. */
void tally_writer_count_branches(TallyWriter *writer, Worker *worker);
