/* Explains why the kernel refused to open an event, with the smallest change that would help. */
#pragma once

#include "events/spec.h"
#include "kernel/perf_event_open.h"

/* Whether the kernel refused the event's cgroup, and not the event itself. */
bool open_error_is_cgroup(const EventSpec *spec, EventSite site, int cause);

/* These set the error and return false. `cause` is the errno. */
bool open_error_explain(const EventSpec *spec, EventSite site, int cause, GError **error);
bool open_error_explain_file_limit(size_t wanted, GError **error);
bool open_error_explain_memory(size_t wanted, int cause, GError **error);
