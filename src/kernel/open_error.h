/* The one thing that keeps the kernel from opening an event, and the smallest way round it. */
#pragma once

#include "events/spec.h"
#include "kernel/perf_event_open.h"

/* Whether it is the event's cgroup that the kernel has no use for, and not the event. */
bool open_error_is_cgroup(const EventSpec *spec, Site site, int cause);

/* These set the error, and are false. `cause` is the errno. */
bool open_error_explain(const EventSpec *spec, Site site, int cause, GError **error);
bool open_error_explain_file_limit(size_t wanted, GError **error);
bool open_error_explain_memory(size_t wanted, int cause, GError **error);
