/* The letters after an event's name. */
#pragma once

#include "events/spec.h"

/* Whether every letter is one that perf knows. */
bool modifiers_are_plausible(const char *letters);
/* On failure, `*offset` is that of the letter at fault. */
bool modifiers_check(const char *letters, size_t *offset, GError **error);
/* `letters` are the event's own and its group's, concatenated, and already checked. */
void modifiers_apply(const char *letters, EventSpec *spec);
