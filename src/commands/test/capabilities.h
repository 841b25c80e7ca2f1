/* What this machine lets this user measure, found by trying each thing. */
#pragma once

#include "record/attrs/sampling.h"

typedef enum {
    TRAIT_ANY,
    TRAIT_IN_KERNEL,
    TRAIT_WITH_STACK_COPY,
    TRAIT_WITH_BRANCHES,
    TRAIT_EXACT,
    TRAIT_KIND_COUNT
} SampleTrait;

typedef struct Capability {
    const char *name, *summary;
    /* Returns what was seen; or NULL, with why it does not work and the fix. */
    char *(*try)(const struct Capability *capability, GError **error);
    const char *event, *unit; /* the event to open, and what its numbers count */
    void (*work)(void);
    u64 least_count;
    SampleTrait wanted; /* the kind of sample to look for */
    SamplingOptions sampling;
    const char *cgroup;
    bool of_whole_cpus, is_essential;
} Capability;

/* Ends with an entry that has no name. */
extern const Capability capabilities[];
