/* Resolves one event, as it was written, to the events that it stands for on this machine. */
#pragma once

#include "events/parse/lookup.h"

/* Appends an EventSpec for each tracepoint that a glob matches, or each PMU that has the event. */
bool event_resolve(const ResolveContext *context, const EventSyntax *event, GPtrArray *found,
                   GError **error);
