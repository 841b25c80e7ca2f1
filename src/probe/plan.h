/* Turns the probe specs that a user typed into named definitions. */
#pragma once

#include "probe/target.h"

enum { USUAL_MOST_PROBES = 128 };

typedef struct {
    u64 most_probes; /* for one spec */
    const char *source_root;
    bool numbers_clashes;   /* use NAME_1 if the name exists, which is otherwise an error */
    bool shares_group;      /* all go into one group, so event names must be unique */
    const GArray *existing; /* the ProbeDefinitions whose names are not to be used; may be NULL */
    const GArray *cached;   /* the target's stored CachedProbes; may be NULL */
    MessageFunction *notify;
} PlanOptions;

/* Returns the ProbeDefinitions for the specs. */
GArray *probe_plan(const ProbeTarget *target, const GPtrArray *specs, const PlanOptions *options,
                   GError **error);

typedef bool ProbeAdder(void *context, const ProbeDefinition *definition, GError **error);

/* Calls `add` for each definition. An optional one that is refused is dropped from the plan. On
 * failure, the plan keeps only the definitions that were added. */
bool probe_plan_apply(GArray *plan, ProbeAdder *add, void *context, MessageFunction *notify,
                      GError **error);
