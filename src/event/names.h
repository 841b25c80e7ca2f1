/* The names of the events that every kernel defines, in both directions. */
#pragma once

#include "format/attr.h"

/* Sets `type` and `config` for a software, hardware, cache or raw (rNNN) event's name. */
bool event_name_lookup(const char *name, Attr *attr);

/* A name for an event whose recording gave it none, with modifiers for what it leaves out. */
char *event_name_from_attr(const Attr *attr);

/* Whether a recording has a standard event under a name that -e does not take: hiperf's
 * "hw-cpu-cycles". */
bool event_name_is_foreign(const char *name, const Attr *attr);
