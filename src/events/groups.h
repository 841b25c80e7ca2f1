/* Arranges events into groups that the kernel accepts. */
#pragma once

#include "events/event_list.h"

/* Adds copies of the specs as a group. Events on different PMUs cannot share a group, so each PMU
 * gets its own. */
void event_list_add_group(EventList *list, const GPtrArray *specs, const char *name);

/* Adds ungrouped copies. Topdown events, which count only in a group, go to `topdown` instead. */
void event_list_add_singly(EventList *list, const GPtrArray *specs, GPtrArray *topdown);

/* The member that samples for a group with :S. That is the leader, unless it leads only because the
 * processor requires it. NULL if there are only topdown events and slots, which cannot sample. */
EventSpec *event_group_sampler(const GPtrArray *specs, u32 leader);

/* Ungroups every member that can count alone. Returns false if none can. */
bool event_group_split(GPtrArray *specs, u32 leader);
