/* The changes that `buildid-cache` makes. */
#pragma once

#include "cli/shared_options/input.h"

typedef struct {
    GPtrArray *added, *updated, *removed, *purged; /* each of lists of paths, with commas */
    const char *kcore;                             /* or NULL */
    bool purges_all, trims;
    u64 namespace_pid; /* the paths are in this process's mount namespace */
} CacheChanges;

/* `input` says how to read a recording that is added, and whether to ask debuginfod. */
bool cache_changes_apply(Invocation *invocation, const CacheChanges *changes,
                         const InputSettings *input, const char *root, GError **error);
