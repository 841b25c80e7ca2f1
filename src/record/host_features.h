/* The features that tell a recording's readers of this machine. */
#pragma once

#include "perfdata/io/writer.h"

/* `command_line` is perch's own. */
void host_features_add(Writer *writer, char *const *command_line, const GPtrArray *pmus);

/* One reading of the recording's clock beside the time of day, so that either gives the other. */
void host_features_add_clock(Writer *writer, i32 clock);
