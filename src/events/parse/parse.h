/* Parses the event lists that follow -e, for every command. */
#pragma once

#include "events/event_list.h"

/* Appends the events of a list such as "{cycles,instructions}:u,sched:*". On failure it appends
 * none. */
bool event_list_parse(EventList *list, const char *text, GError **error);
/* The same for --pfm-events, whose names are all libpfm4's. */
bool event_list_parse_libpfm(EventList *list, const char *text, GError **error);

/* How many events the text stands for, without adding them; 0 if it is invalid. */
unsigned event_list_try(EventList *list, const char *text);

/* Puts all the events in one group, or in one for each PMU. */
void event_list_group_all(EventList *list);
