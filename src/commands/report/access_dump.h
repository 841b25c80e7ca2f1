/* mem report -D: a line for each access, in time order. */
#pragma once

#include "profile/query.h"
#include "ui/table/table_output.h"

/* `output` needs a terminal. Returns how many samples were left out for an unknown address. */
u64 access_dump_print(Session *session, const Filter *filter, const MemoryMode *mode,
                      TableOutput *output);
