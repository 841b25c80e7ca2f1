#include "profile/call_tree.h"

#include "base/text.h"
#include "fields/place_text.h"

#include <stdatomic.h>

enum { TREES_PER_WORKER = 32, BYTES_PER_WORKER = 2 << 20 };

struct CallTrees {
    Pool *pool;
    const Histogram *histogram;
    u32 *labels;
    TreeBuilder **builders; /* by worker; made when they are needed */

    /* The batch of trees that was built last: those of `rows`, from index `first` on. */
    const GPtrArray *rows;
    guint first;
    u64 whole;
    GPtrArray *roots; /* NULL where the batch ran out of memory budget */
    atomic_size_t size;
};

CallTrees *call_trees_new(const Histogram *histogram)
{
    Pool *pool = histogram->profile->session->pool;
    CallTrees *trees = g_new(CallTrees, 1);
    *trees = (CallTrees){.pool = pool,
                         .histogram = histogram,
                         .labels = call_tree_labels_new(histogram),
                         .builders = g_new0(TreeBuilder *, pool_size(pool)),
                         .roots = g_ptr_array_new()};
    return trees;
}

void call_trees_free(CallTrees *trees)
{
    for (unsigned i = 0; i < pool_size(trees->pool); i++)
        g_clear_pointer(&trees->builders[i], tree_builder_free);
    g_free((void *)trees->builders);
    g_free(trees->labels);
    g_ptr_array_unref(trees->roots);
    g_free(trees);
}

static const CallNode no_tree;

static bool has_tree(const CallTrees *trees, const Row *row, u64 whole)
{
    const Query *query = trees->histogram->query;
    const GraphOptions *options = &query->options.graph;
    row = row->graph_lender ?: row;
    return row->has_graph &&
           (options->type == GRAPH_FRACTAL ||
            row->counts[0].of[query->children_sum] >= graph_least_period(options, whole));
}

static const CallNode *build(CallTrees *trees, unsigned worker, const Row *row, u64 whole)
{
    if (!has_tree(trees, row, whole))
        return &no_tree;
    TreeBuilder **builder = &trees->builders[worker];
    *builder = *builder ?: tree_builder_new(trees->histogram, trees->labels);
    const size_t size_before = tree_builder_nodes(*builder)->total;
    const CallNode *root = tree_builder_build(*builder, row->graph_lender ?: row, whole);
    trees->size += tree_builder_nodes(*builder)->total - size_before;
    return root;
}

const CallNode *call_trees_add(CallTrees *trees, const Row *row, u64 whole)
{
    return build(trees, 0, row, whole);
}

static void build_task(void *context, size_t index, unsigned worker)
{
    CallTrees *trees = context;
    const bool has_room = !index || trees->size < (size_t)BYTES_PER_WORKER * pool_size(trees->pool);
    const Row *row = trees->rows->pdata[trees->first + index];
    trees->roots->pdata[index] = has_room ? (void *)build(trees, worker, row, trees->whole) : NULL;
}

bool call_trees_has(const CallTrees *trees, const HistogramTable *table, const Row *row)
{
    return has_tree(trees, row, table_graph_total(table, trees->histogram->query));
}

const CallNode *call_trees_build(CallTrees *trees, const HistogramTable *table,
                                 const GPtrArray *rows, guint index)
{
    if (!call_trees_has(trees, table, rows->pdata[index]))
        return &no_tree;
    if (rows != trees->rows || index - trees->first >= trees->roots->len ||
        !trees->roots->pdata[index - trees->first]) {
        const unsigned workers = pool_size(trees->pool);
        for (unsigned i = 0; i < workers; i++)
            if (trees->builders[i])
                arena_clear(tree_builder_nodes(trees->builders[i]));
        trees->rows = rows;
        trees->first = index;
        trees->size = 0;
        trees->whole = table_graph_total(table, trees->histogram->query);
        g_ptr_array_set_size(trees->roots, (int)MIN(rows->len - index, TREES_PER_WORKER * workers));
        pool_run(trees->pool, build_task, trees, trees->roots->len);
    }
    return trees->roots->pdata[index - trees->first];
}

const CallNode *call_walk_next(CallWalk *walk, const CallNode *root)
{
    GPtrArray *path = walk->path;
    const CallNode *parent = path->len ? path->pdata[path->len - 1] : root,
                   *next = parent->children;
    while ((size_t)(next - parent->children) >=
           MIN(parent->child_count, walk->most_children ?: G_MAXUINT32)) {
        if (!path->len)
            return NULL;
        next = (const CallNode *)g_ptr_array_steal_index(path, path->len - 1) + 1;
        parent = path->len ? path->pdata[path->len - 1] : root;
    }
    g_ptr_array_add(path, (void *)next);
    return next;
}

static void write_branch_sums(const BranchSums *sums, GString *out)
{
    const size_t start = out->len;
    if (sums->mispredicted) {
        text_add(out, " predicted:");
        text_decimal(out, percent_of(sums->predicted, sums->predicted + sums->mispredicted), 1);
        text_char(out, '%');
    }
    if (sums->aborted)
        g_string_append_printf(out, " abort:%" PRIu64, sums->aborted);
    if (sums->timed)
        g_string_append_printf(out, " cycles:%" PRIu64,
                               (sums->cycles + sums->timed / 2) / sums->timed);
    const u64 iterations = (sums->taken + sums->samples / 2) / sums->samples;
    if (iterations > 1)
        g_string_append_printf(out, " iter:%" PRIu64, iterations);
    if (out->len > start)
        text_char(g_string_insert_c(out, (gssize)start + 1, '('), ')');
}

static void write_place(const Place *place, const Query *query, GString *out)
{
    const Symbol *symbol = place->scope.symbol;
    if (!symbol) {
        text_add(out, place->frame.offset ? "0x" : "");
        text_hex(out,
                 query->options.has_branch_history ? frame_shown_offset(place->frame)
                                                   : place_unnamed_offset(place),
                 0);
        return;
    }
    text_add(out, place_function_name(place));
    if (query->options.graph.key != KEY_FUNCTION && place->scope.file) {
        text_char(out, ' ');
        place_write_line(place, query->options.style.full_source_path, out);
    } else if (query->options.graph.key == KEY_ADDRESS && !symbol->is_inlined) {
        g_string_append_printf(out, " +%" PRIu64, place_symbol_offset(place));
    }
    if (symbol->is_inlined)
        text_add(out, " (inlined)");
}

void call_node_write(const CallNode *node, const Query *query, GString *out)
{
    write_place(node->place, query, out);
    if (node->branch)
        write_branch_sums(node->branch, out);
}
