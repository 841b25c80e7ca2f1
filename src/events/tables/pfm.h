/* Names of hardware events from libpfm4, for a processor that has no vendor's table. */
#pragma once

#include "base/types.h"

/* Not an Attr, since libpfm's headers cannot be included beside the kernel's. */
typedef struct {
    u32 type;
    u64 config, config1, config2;
    bool excludes_user, excludes_kernel;
} PfmEncoding;

bool pfm_encode(const char *name, PfmEncoding *encoding);

typedef void PfmVisitor(void *context, const char *name, const char *description);
/* Visits this processor's events, as "EVENT" or "EVENT.MASK". */
void pfm_visit(PfmVisitor *visit, void *context);
