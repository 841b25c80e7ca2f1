/* The call graph under each side of a cache line. */
#pragma once

#include "profile/call_tree_builder.h"
#include "profile/false_sharing/false_sharing.h"
#include "ui/terminal.h"

typedef struct SideGraphs SideGraphs;

/* The histogram must be of the sides' profile. NULL if its query has no graphs. */
SideGraphs *side_graphs_new(const Histogram *histogram, Terminal *terminal);
void side_graphs_free(SideGraphs *graphs);

/* Shares are of all the side's samples, contended or not, as a store is never a HITM. */
void side_graphs_write(SideGraphs *graphs, const SharingSide *side, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SideGraphs, side_graphs_free)
