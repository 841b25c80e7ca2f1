/* Control groups, as targets. */
#pragma once

#include "base/types.h"

/* Opens the folder of a group, named from the root of its hierarchy or in full; -1 on failure. */
int cgroup_open(const char *name, GError **error);

/* The names in a list with commas. A regular expression stands for each group that it matches. */
GPtrArray *cgroups_named(const char *list, GError **error);
