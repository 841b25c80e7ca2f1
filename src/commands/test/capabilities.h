/* What this machine lets this user measure, found by trying each thing. */
#pragma once

#include "record/attrs/sampling.h"

typedef enum {
    SEEN_ANY,
    SEEN_IN_KERNEL,
    SEEN_WITH_STACK_COPY,
    SEEN_WITH_BRANCHES,
    SEEN_EXACT,
    SEEN_KIND_COUNT
} Seen;

typedef struct Capability {
    const char *name, *summary;
    /* Returns what was seen; or NULL, with why it does not work and the fix. */
    char *(*try)(const struct Capability *capability, GError **error);
    const char *event, *unit; /* the event to open, and what its numbers count */
    void (*work)(void);
    u64 least_count;
    Seen wanted; /* the kind of sample to look for */
    SamplingOptions sampling;
    const char *cgroup;
    bool of_whole_cpus, is_essential;
} Capability;

/* Ends with an entry that has no name. */
extern const Capability capabilities[];
