/* Control groups, as targets. */
#pragma once

#include "base/types.h"

/* Opens a cgroup's folder, given its name from the root of the hierarchy or its full path; -1 on
 * failure. */
int cgroup_open(const char *name, GError **error);

/* The number by which samples know it. */
bool cgroup_id(const char *name, u64 *id, GError **error);

/* Visits every cgroup, with its name from the root, which is "/". None if no hierarchy is mounted.
 */
typedef void CgroupVisitor(void *context, u64 id, const char *name);
void cgroups_visit(CgroupVisitor *visit, void *context);

/* Maps the id of each thread to a pointer to that of its cgroup. */
GHashTable *cgroups_by_thread(void);

/* Expands a comma-separated list. A regular expression stands for every cgroup that it matches. */
GPtrArray *cgroups_named(const char *list, GError **error);
