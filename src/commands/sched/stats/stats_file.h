/* Snapshots of /proc/schedstat in a recording, as perf 7 stores them. */
#pragma once

#include "record/destination.h"

/* Writes the lines of `cpus`, which is NULL for all, and publishes the file. */
bool stats_file_write(Destination *destination, const GArray *snapshots, const GArray *cpus,
                      char *const *command_line, GError **error);

/* Returns all of the file's SchedstatLines, of which there is at least one. */
GArray *stats_file_read(const char *path, bool force, GError **error);
