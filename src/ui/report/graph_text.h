/* A row's call graph, in each of perf's layouts. */
#pragma once

#include "profile/call_tree.h"
#include "ui/terminal.h"

typedef struct {
    const Query *query;
    u64 total;             /* the period that is 100% */
    const char *separator; /* between folded frames */
    const Symbol *implied; /* the row's own, which is left out as a lone first frame; or NULL */
    Terminal *terminal;
    GString *out;
} GraphText;

void graph_text_write(const GraphText *text, const CallNode *root);
/* A branch's share of `total`, or its period or samples. */
void graph_write_value(const GraphOptions *options, Weight weight, u64 total, GString *out);
