/* The annotated code of the hottest functions of some tables and of their callers, as much as
 * fits in a web page. */
#pragma once

#include "profile/annotation/instruction_samples.h"
#include "profile/stacks/sample_walk.h"

typedef struct {
    const Function *function;
    const Binary *binary;
    const Symbol *symbol; /* the hottest of those with the function's name */
    bool shares_name;     /* with another hot symbol, as a JIT's versions of a method do */
    Annotation *annotation;
    GError *error;      /* in place of the annotation */
    GPtrArray *samples; /* InstructionSamples by table; NULL where a table has none */
    /* By table, a u64 for each instruction: the period of what it calls. NULL where that is none.
     */
    GPtrArray *callee_periods;
} HotListing;

/* Returns HotListings for the wall-clock table, unless `wall` is NULL, and then for the walk's
 * tables. */
GArray *hot_listings_new(SampleWalk *walk, const Histogram *wall, const AnnotationOptions *options);
