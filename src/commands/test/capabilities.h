/* What this machine lets this user measure, found by trying each thing. */
#pragma once

#include "base/types.h"

typedef struct {
    const char *name, *summary;
    /* Returns what was seen; or NULL, with why it does not work and the fix. */
    char *(*try)(GError **error);
    bool is_essential;
} Capability;

/* And then one without a name. */
extern const Capability capabilities[];
