/* Records of what was running before a recording, or one of its files, began. They are such as
 * `event` would have given. */
#pragma once

#include "base/intern.h"
#include "perfdata/event.h"

#include <sys/types.h>

/* Its threads and mappings, unless it has gone. `build_ids` saves reading a file for each process
 * that maps it. */
void synthesize_process(pid_t pid, const Event *event, InternTable *build_ids, GByteArray *out);

InternTable *synthesize_build_ids_new(void);
