/* The definitions that carry out what a user typed, with their names. */
#pragma once

#include "base/error.h"
#include "probe/target.h"

enum { USUAL_MOST_PROBES = 128 };

typedef struct {
    u64 most_probes; /* for one spec */
    const char *source_root;
    bool numbers_clashes; /* NAME_1 for a name that exists, which is otherwise an error */
    bool shares_group;    /* all will be put in one, so only events' own names tell them apart */
    Teller *tell;
} PlanOptions;

typedef struct {
    PlanOptions options;
    GPtrArray *definitions;
    GHashTable *existing, *taken; /* names */
    /* Definitions that are one of many in the kernel, which refuses some places. */
    GHashTable *optional;
} ProbePlan;

/* `existing` has the ProbeDefinitions whose names are not to be used, or is NULL. */
void probe_plan_init(ProbePlan *plan, const PlanOptions *options, const GPtrArray *existing);
void probe_plan_clear(ProbePlan *plan);

bool probe_plan_add(ProbePlan *plan, const ProbeTarget *target, const char *spec, GError **error);

typedef bool ProbeAdder(void *context, const ProbeDefinition *definition, GError **error);

/* Has `add` put each definition in place. One that may be refused, and is, is dropped. On failure,
 * only those that were added remain. */
bool probe_plan_apply(ProbePlan *plan, ProbeAdder *add, void *context, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProbePlan, probe_plan_clear)
