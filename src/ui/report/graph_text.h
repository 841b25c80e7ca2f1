/* A row's call graph, in each of perf's layouts. */
#pragma once

#include "profile/call_tree.h"
#include "ui/terminal.h"

typedef struct {
    const Query *query;
    u64 total;             /* the period that is 100% */
    const char *separator; /* between folded frames */
    const Symbol
        *implied; /* left out if it is the lone first frame, as the row names it; or NULL */
    Terminal *terminal;
    GString *out;
} GraphPage;

void graph_text_write(const GraphPage *page, const CallNode *root);
/* A branch's share of `total`, or its period or samples. */
void graph_write_value(const GraphOptions *options, Weight weight, u64 total, GString *out);
