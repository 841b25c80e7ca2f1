/* Arranging events into the groups that the kernel will take. */
#pragma once

#include "events/parse/parse.h"

/* Adds copies of the specs. Those on different PMUs cannot share a group, so each PMU gets one. */
void event_list_add_group(EventList *list, const GPtrArray *specs, const char *name);

/* Adds copies, each alone. Those that the kernel counts only in a group go to `topdown` instead. */
void event_list_add_singly(EventList *list, const GPtrArray *specs, GPtrArray *topdown);

/* The member that samples for a group with :S. It is the leader, unless that leads only because the
 * processor requires it. NULL if there are only topdown events and their slots, which cannot. */
EventSpec *event_group_sampler(const GPtrArray *specs, u32 leader);

/* Lets each member stand alone, if it can. False if none could. */
bool event_group_dissolve(GPtrArray *specs, u32 leader);
