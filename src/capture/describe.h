/* What a recording must be told about this machine, since the kernel's own records do not say. */
#pragma once

#include "format/writer.h"

/* Records of where the kernel and its modules are, shaped for `event`. */
void describe_kernel(const Event *event, GByteArray *records);

/* `command_line` is perch's own. */
void describe_host(Writer *writer, char *const *command_line, const GPtrArray *pmus);

/* One reading of the recording's clock beside the time of day, so that either gives the other. */
void describe_clock(Writer *writer, i32 clock);
