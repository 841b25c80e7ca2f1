/* What the build-id cache knows of probes: the SDT markers of its builds, and the definitions that
 * `probe --cache` has stored beside them, in perf's format. */
#pragma once

#include "probe/target.h"

/* Its strings are interned. */
typedef struct {
    const char *file, *build_id;
    const char *spec;  /* as it was typed; for a marker, "sdt_PROVIDER:NAME=NAME" */
    const char *event; /* "GROUP:EVENT" */
    bool is_marker;
    const char *lines; /* its definitions; NULL for a marker that is read from its file */
} CachedProbe;

/* Returns CachedProbes: the markers of the builds that are still at their paths. */
GArray *probe_cache_markers(void);
/* Returns CachedProbes: the stored ones of the target's build, or with NULL, of every build. */
GArray *probe_cache_stored(const ProbeTarget *target);

/* The one file that has a marker or a stored probe of this name. "" is the kernel. */
const char *probe_cache_find_file(const char *pattern, GError **error);

/* Stores a spec's ProbeDefinitions, in place of any earlier ones of that spec. */
bool probe_cache_store(const ProbeTarget *target, const char *spec, const GArray *definitions,
                       GError **error);
bool probe_cache_remove(const CachedProbe *removed, GError **error);
