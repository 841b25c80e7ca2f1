/* CGROUP records, which name the ids in samples. The kernel writes one only if a recorded thread
 * creates the cgroup, so the others come from the cgroup file system. */
#pragma once

#include "perfdata/header.h"

typedef struct CgroupNames CgroupNames;

/* Its records have the layout of the header's first event. */
CgroupNames *cgroup_names_new(const Header *header);
void cgroup_names_free(CgroupNames *names);

/* Appends a record for every cgroup, for the start of a file. */
void cgroup_names_synthesize(CgroupNames *names, GByteArray *out);

/* Call it for each CGROUP record from the kernel. */
void cgroup_names_add(CgroupNames *names, const Record *record);

/* Looks for samples in cgroups that have had no record. */
void cgroup_names_find_unknown(CgroupNames *names, Bytes records);
/* If there were any, appends records for the cgroups that are new. */
void cgroup_names_synthesize_unknown(CgroupNames *names, GByteArray *out);
