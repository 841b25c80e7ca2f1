/* CPU numbers as the kernel and users write them: "0,2-3". */
#pragma once

#include "base/types.h"

/* Returns ints, ascending and without repeats. */
GArray *cpu_list_parse(const char *text, GError **error);
GArray *cpu_list_online(GError **error);
/* One of the two may be NULL, for every CPU. */
GArray *cpu_list_common(const GArray *a, const GArray *b);
