/* "Did you mean": finds the known name that is closest to what was typed. */
#pragma once

#include "base/types.h"

typedef struct {
    const char *typed;
    char *best; /* NULL while none has come close */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);
/* Returns " (did you mean 'NAME'?)", or else a copy of `otherwise`. Frees `best`. */
char *suggestion_hint(Suggestion *suggestion, const char *otherwise);
