/* What users write after -e, for every command. */
#pragma once

#include "events/event_sources.h"
#include "events/spec.h"

typedef struct {
    GPtrArray *specs; /* the members of a group follow its leader */
    u32 origin_count;
    EventSources sources;
} EventList;

void event_list_init(EventList *list);
void event_list_clear(EventList *list);

typedef enum { PARSE_USUAL, PARSE_ONLY_LIBPFM } ParseMode;

/* Appends the events of a list such as "{cycles,instructions}:u,sched:*", or none. */
bool event_list_parse(EventList *list, const char *text, ParseMode mode, GError **error);

/* How many events the text stands for: none if it is wrong. */
unsigned event_list_try(EventList *list, const char *text);

/* Makes one group of them all, or one for each PMU. */
void event_list_group_all(EventList *list);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EventList, event_list_clear)
