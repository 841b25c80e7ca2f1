/* Records of the processes that were running before a recording, or one of its files, began. */
#pragma once

#include "base/intern.h"
#include "format/event.h"

#include <sys/types.h>

/* Appends records of its threads and mappings, such as `event` would have given from its birth.
 * False if it has gone. `build_ids` saves reading a file for each process that maps it. */
bool running_describe(pid_t pid, const Event *event, InternTable *build_ids, GByteArray *out);

InternTable *running_build_ids_new(void);
