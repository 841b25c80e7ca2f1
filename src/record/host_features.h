/* The features that tell a recording's readers of this machine. */
#pragma once

#include "perfdata/io/writer.h"

/* `command_line` is perch's own. */
void describe_host(Writer *writer, char *const *command_line, const GPtrArray *pmus);

/* One reading of the recording's clock beside the time of day, so that either gives the other. */
void describe_clock(Writer *writer, i32 clock);
