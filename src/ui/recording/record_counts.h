/* The table of --stats: how many records there are of each type, and of each event. */
#pragma once

#include "events/record_stats.h"
#include "ui/table/table_output.h"

void record_counts_write(const RecordStats *stats, const Header *header, bool shows_zeros,
                         TableOutput *output);
