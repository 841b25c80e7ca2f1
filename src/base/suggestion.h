/* Of the names that a user could have meant, the one most like what was typed. */
#pragma once

#include "base/types.h"

typedef struct {
    const char *typed;
    char *best; /* NULL while none has come close */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);
/* " (did you mean 'NAME'?)", or else `otherwise`. Ends the search. */
char *suggestion_hint(Suggestion *suggestion, const char *otherwise);
