/* Events that `stat` measures without the kernel's counters: times, constants of the machine, and
 * sensors. */
#pragma once

#include "events/spec.h"

#define DURATION_EVENT "duration_time"

typedef struct {
    const char *name;
    ToolEvent kind;
    const char *description;
} NamedToolEvent;

/* All but the sensors. It ends with a zeroed element. */
extern const NamedToolEvent tool_events[];

/* Adds an EventSpec for each event of that name. `pmu` is "tool", a hardware monitor, or NULL. */
void tool_events_find(const char *pmu, const char *name, GPtrArray *found);

typedef enum { COUNTS_THREADS, COUNTS_SOME_CPUS, COUNTS_ALL_CPUS } CountedScope;

/* For a constant's event, and for "#NAME" in a formula. False for an unknown name. */
bool tool_constant(const char *name, CountedScope scope, double *value);

static inline bool tool_event_is_time(ToolEvent tool)
{
    return tool == TOOL_DURATION || tool == TOOL_USER_TIME || tool == TOOL_SYSTEM_TIME;
}
