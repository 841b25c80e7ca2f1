/* The names of the events that every kernel defines, in both directions. */
#pragma once

#include "perfdata/attr.h"

typedef struct {
    u32 type;
    u64 config;
    const char *name, *alias, *description;
} NamedEvent;

/* The hardware and software events, then a zeroed element. */
extern const NamedEvent named_events[];

#define CACHE_CONFIG(cache, operation, result) \
    ((u64)(cache) | (u64)(operation) << 8 | (u64)(result) << 16)
/* NULL if no cache event has that config. */
char *cache_event_name(u64 config);

/* Sets `type` and `config` for a software, hardware, cache or raw (rNNN) event's name. */
bool event_name_lookup(const char *name, Attr *attr);

/* A name for an event whose recording gave it none, with modifiers for what it leaves out. */
char *event_name_from_attr(const Attr *attr);

/* Whether a recording has a standard event under a name that -e does not take: hiperf's
 * "hw-cpu-cycles". */
bool event_name_is_foreign(const char *name, const Attr *attr);
