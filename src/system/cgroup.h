/* Control groups, as targets. */
#pragma once

#include "base/types.h"

/* Opens a cgroup's folder, given its name from the root of the hierarchy or its full path; -1 on
 * failure. */
int cgroup_open(const char *name, GError **error);

/* Expands a comma-separated list. A regular expression stands for every cgroup that it matches. */
GPtrArray *cgroups_named(const char *list, GError **error);
