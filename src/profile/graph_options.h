/* How call graphs are to be shown: report's -g. */
#pragma once

#include "base/types.h"

typedef struct {
    enum { GRAPH_ABSOLUTE, GRAPH_FRACTAL, GRAPH_FLAT, GRAPH_FOLDED, GRAPH_NONE } type;
    enum { ORDER_UNSET, ORDER_CALLER, ORDER_CALLEE } order; /* which end comes first */
    enum { KEY_FUNCTION, KEY_ADDRESS, KEY_LINE } key;       /* what makes two frames the same */
    enum { VALUE_PERCENT, VALUE_PERIOD, VALUE_COUNT } value;
    double threshold; /* in percent */
    bool has_threshold, has_key;
    unsigned print_limit; /* 0: none */
    bool wants_branches;
    bool is_of_latency; /* the branches' periods are those of tally_latency */
} GraphOptions;

/* The least period, out of `whole`, that a branch needs in order to be shown. */
static inline u64 graph_least_period(const GraphOptions *options, u64 whole)
{
    double least = (double)whole * options->threshold / 100;
    return least < (double)UINT64_MAX ? (u64)least : UINT64_MAX;
}

/* Applies a list such as "graph,0.5,caller", whose items may come in any order. */
bool graph_options_parse(GraphOptions *options, const char *text, GError **error);
