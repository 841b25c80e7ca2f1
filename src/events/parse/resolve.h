/* Resolves events, as they were written, to the events that they stand for on this machine. */
#pragma once

#include "events/event_list.h"
#include "events/parse/syntax.h"

/* Appends to `found` an EventSpec for each tracepoint that a glob matches, or each PMU that has the
 * event. On failure, `*error_offset` is the place in the text that is at fault. */
bool item_resolve(EventList *list, const ItemSyntax *item, bool only_libpfm, GPtrArray *found,
                  size_t *error_offset, GError **error);
