/* What `inject` is asked to change. */
#pragma once

#include "base/file/output_target.h"

typedef struct {
    bool converts_jit_code, adds_build_ids, adds_all_build_ids, strips;
    bool maps_lazily, maps_with_build_ids, unwinds, shuffles, merges_delays;
    GHashTable *known_build_ids;
    OutputFlags output_flags;
    MessageFunction *notify; /* tells of what the copy lacks */
} InjectionOptions;
