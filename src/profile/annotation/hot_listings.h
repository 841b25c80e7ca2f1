/* The annotated code of the hottest functions of some tables, as much as fits in a web page. */
#pragma once

#include "profile/annotation/instruction_samples.h"
#include "profile/stacks/stack_tree.h"

typedef struct {
    const Histogram *histogram;
    const Table *table;
} ListedTable;

typedef struct {
    const Function *function;
    const Binary *binary;
    const Symbol *symbol; /* the hottest of those with the function's name */
    bool shares_name;     /* with another hot symbol, as a JIT's versions of a method do */
    Annotation *annotation;
    GError *error;      /* in place of the annotation */
    GPtrArray *samples; /* InstructionSamples by table; NULL where a table has none */
} HotListing;

/* `tables` are ListedTables of the tree's profile. Returns HotListings. */
GArray *hot_listings_new(const GArray *tables, StackTree *tree, const AnnotationOptions *options);
