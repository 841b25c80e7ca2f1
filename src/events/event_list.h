/* The events that a command is to open. */
#pragma once

#include "events/event_sources.h"
#include "events/spec.h"

typedef struct {
    GPtrArray *specs; /* EventSpec; the members of a group follow its leader */
    u32 origin_count;
    EventSources sources;
} EventList;

static inline void event_list_init(EventList *list)
{
    *list = (EventList){.specs = POINTERS_FREED_BY(event_spec_free)};
    event_sources_init(&list->sources);
}

static inline void event_list_clear(EventList *list)
{
    g_clear_pointer(&list->specs, g_ptr_array_unref);
    event_sources_clear(&list->sources);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EventList, event_list_clear)
