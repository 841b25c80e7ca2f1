/* mem report -D: a line for each access, in time order. */
#pragma once

#include "profile/query.h"
#include "ui/terminal.h"

/* `separator` may be NULL. Returns how many were left out, as their addresses are unknown. */
u64 access_dump_write(Session *session, const Filter *filter, const MemoryMode *mode,
                      const char *separator, Terminal *terminal);
