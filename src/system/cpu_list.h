/* CPU numbers as the kernel and users write them: "0,2-3". */
#pragma once

#include "base/types.h"

/* Each returns an ascending array of int, without repeats. */
GArray *cpu_list_parse(const char *text, GError **error);
GArray *cpu_list_online(GError **error);
/* The intersection of two lists. One may be NULL, which means every CPU. */
GArray *cpu_list_common(const GArray *a, const GArray *b);
