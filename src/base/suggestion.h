/* Of the names that a user could have meant, the one most like what was typed. */
#pragma once

#include "base/types.h"

typedef struct {
    const char *typed;
    char *best; /* NULL while none has come close */
    size_t distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *name);
/* " (did you mean 'NAME'?)", or else `otherwise`. Ends the search. */
char *nearest_hint(Nearest *nearest, const char *otherwise);
