/* Turns the probe specs that a user typed into named definitions. */
#pragma once

#include "base/error.h"
#include "probe/target.h"

enum { USUAL_MOST_PROBES = 128 };

typedef struct {
    u64 most_probes; /* for one spec */
    const char *source_root;
    bool numbers_clashes; /* use NAME_1 if the name exists, which is otherwise an error */
    bool shares_group;    /* all go into one group, so event names must be unique */
    MessageFunction *notify;
} PlanOptions;

typedef struct {
    PlanOptions options;
    GPtrArray *definitions;
    GHashTable *existing, *taken; /* names */
    /* Definitions that are one of several sites in the kernel, which refuses some places. */
    GHashTable *optional;
} ProbePlan;

/* `existing` has the ProbeDefinitions whose names are not to be used, or is NULL. */
void probe_plan_init(ProbePlan *plan, const PlanOptions *options, const GPtrArray *existing);
void probe_plan_clear(ProbePlan *plan);

bool probe_plan_add(ProbePlan *plan, const ProbeTarget *target, const char *spec, GError **error);

typedef bool ProbeAdder(void *context, const ProbeDefinition *definition, GError **error);

/* Calls `add` for each definition. An optional one that is refused is dropped from the plan. On
 * failure, the plan keeps only the definitions that were added. */
bool probe_plan_apply(ProbePlan *plan, ProbeAdder *add, void *context, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProbePlan, probe_plan_clear)
