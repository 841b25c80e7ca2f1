/* Arranging events into the groups that the kernel will take. */
#pragma once

#include "event/parse.h"

/* Adds copies of the specs. Those on different PMUs cannot share a group, so each PMU gets one. */
void event_list_add_group(EventList *list, const GPtrArray *specs, const char *name);

/* Adds copies, each alone. Those that the kernel counts only in a group go to `topdown` instead. */
void event_list_add_singly(EventList *list, const GPtrArray *specs, GPtrArray *topdown);

/* Lets each member stand alone, if it can. False if none could. */
bool event_group_dissolve(GPtrArray *specs, u32 leader);
