#include "ui/report/false_sharing_graphs.h"

#include "ui/report/graph_text.h"

struct SideGraphs {
    const Query *query;
    Terminal *terminal;
    u32 *labels;
    TreeBuilder *builder;
};

SideGraphs *side_graphs_new(const Histogram *histogram, Terminal *terminal)
{
    if (!histogram->query->has_graphs)
        return NULL;
    u32 *labels = call_tree_labels_new(histogram);
    SideGraphs *graphs = g_new(SideGraphs, 1);
    *graphs = (SideGraphs){.query = histogram->query,
                           .terminal = terminal,
                           .labels = labels,
                           .builder = tree_builder_new(histogram, labels)};
    return graphs;
}

void side_graphs_free(SideGraphs *graphs)
{
    tree_builder_free(graphs->builder);
    g_free(graphs->labels);
    g_free(graphs);
}

void side_graphs_write(SideGraphs *graphs, const SharingSide *side, GString *out)
{
    g_autoptr(GArray) stacks = ARRAY_OF(RowTally);
    u64 total = 0;
    FOR_EACH_POINTER(Tally, tally, side->tallies) {
        total += tally->period;
        if (tally->stack)
            ARRAY_ADD(RowTally, stacks, .weight = tally_weight(tally), .stack = tally->stack,
                      .number = tally->number, .is_in_graphs = true);
    }
    graph_text_write(&(GraphText){.query = graphs->query,
                                  .total = total,
                                  .separator = ";",
                                  .terminal = graphs->terminal,
                                  .out = out},
                     tree_builder_build_of(graphs->builder, stacks, total));
    arena_clear(tree_builder_nodes(graphs->builder));
}
