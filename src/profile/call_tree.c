#include "profile/call_tree.h"

#include "base/text.h"
#include "fields/place_text.h"

#include <stdatomic.h>

enum { TREES_PER_WORKER = 32, BYTES_PER_WORKER = 2 << 20, FIRST_RUN_LENGTH = 16 };

/* The part of a stack that is not yet in the tree. */
typedef struct {
    const u32 *place;
    u32 left;
    Weight weight;
} PathRest;

/* The paths that go on from a node to the same child. */
typedef struct {
    u32 label;
    u32 count;
    PathRest *paths;
    CallNode node;
} ChildGroup;

/* One for each worker. */
typedef struct {
    const Profile *profile;
    const GraphOptions *options;
    const u32 *labels;
    u32 *group_of; /* by label, plus one; all zeros between uses */
    GArray *paths, *scratch;
    int direction;
    u64 least_period;
    Arena nodes;
} TreeBuilder;

struct CallTrees {
    Pool *pool;
    u32 *labels;           /* by place: equal for places that the graph does not tell apart */
    TreeBuilder *builders; /* by worker */

    /* The batch of trees that was built last: those of `rows`, from index `first` on. */
    const GPtrArray *rows;
    guint first;
    u64 whole;
    GPtrArray *roots; /* NULL where the batch ran out of memory budget */
    atomic_size_t size;
};

static void write_label(const Place *place, const GraphOptions *options, GString *out)
{
    place_write_function_identity(place, out);
    if (options->key == KEY_LINE && place->scope.file)
        place_write_line(place, true, out);
    else if (options->key == KEY_ADDRESS)
        text_hex(out, frame_shown_offset(place->frame), 0);
}

static u32 *label_places(const Profile *profile, const GraphOptions *options, u32 *count)
{
    u32 *labels = g_new(u32, profile->places->len);
    g_autoptr(InternTable) numbers = intern_table_new(sizeof(u32));
    g_autoptr(GString) label = g_string_new(NULL);
    for (u32 i = 0; i < profile->places->len; i++) {
        write_label(profile_place(profile, i), options, g_string_truncate(label, 0));
        u32 *number = intern(numbers, label->str, label->len);
        labels[i] = *number = *number ?: intern_values(numbers)->len;
    }
    *count = intern_values(numbers)->len;
    return labels;
}

CallTrees *call_trees_new(const Histogram *histogram)
{
    const Profile *profile = histogram->profile;
    const GraphOptions *options = &histogram->query->options.graph;
    Pool *pool = profile->session->pool;
    u32 label_count;
    CallTrees *trees = g_new(CallTrees, 1);
    *trees = (CallTrees){.pool = pool,
                         .labels = label_places(profile, options, &label_count),
                         .builders = g_new(TreeBuilder, pool_size(pool)),
                         .roots = g_ptr_array_new()};
    for (unsigned i = 0; i < pool_size(pool); i++)
        trees->builders[i] = (TreeBuilder){
            .profile = profile,
            .options = options,
            .labels = trees->labels,
            .group_of = g_new0(u32, label_count + 1),
            .paths = g_array_new(false, false, sizeof(PathRest)),
            .scratch = g_array_new(false, false, sizeof(PathRest)),
            .direction = options->order == ORDER_CALLER ? -1 : 1,
        };
    return trees;
}

void call_trees_free(CallTrees *trees)
{
    for (TreeBuilder *builder = trees->builders; builder < trees->builders + pool_size(trees->pool);
         builder++) {
        g_free(builder->group_of);
        g_array_unref(builder->paths);
        g_array_unref(builder->scratch);
        arena_clear(&builder->nodes);
    }
    g_free(trees->builders);
    g_free(trees->labels);
    g_ptr_array_unref(trees->roots);
    g_free(trees);
}

/* Sums the paths by their next frame. Paths that end here add to the node's own weight. */
static GArray *group_by_next_frame(TreeBuilder *builder, CallNode *node, const PathRest *paths,
                                   u32 count)
{
    GArray *groups = ARRAY_OF(ChildGroup);
    for (const PathRest *path = paths; path < paths + count; path++) {
        if (!path->left) {
            weight_add(&node->own, path->weight);
            continue;
        }
        u32 label = builder->labels[*path->place];
        if (!builder->group_of[label]) {
            ARRAY_ADD(ChildGroup, groups, .label = label,
                      .node.place = profile_place(builder->profile, *path->place));
            builder->group_of[label] = groups->len;
        }
        ChildGroup *group = &g_array_index(groups, ChildGroup, builder->group_of[label] - 1);
        group->count++;
        weight_add(&group->node.total, path->weight);
    }
    return groups;
}

/* Moves each path one frame on, and reorders the paths so that each group's are adjacent. */
static void advance_paths(TreeBuilder *builder, GArray *groups, PathRest *paths, u32 count)
{
    PathRest *scratch = memcpy(builder->scratch->data, paths, count * sizeof *paths);
    FOR_EACH(ChildGroup, group, groups) {
        group->paths = paths;
        paths += group->count;
        group->count = 0;
    }
    for (const PathRest *path = scratch; path < scratch + count; path++) {
        if (!path->left)
            continue;
        ChildGroup *group = &g_array_index(groups, ChildGroup,
                                           builder->group_of[builder->labels[*path->place]] - 1);
        group->paths[group->count++] = (PathRest){.place = path->place + builder->direction,
                                                  .left = path->left - 1,
                                                  .weight = path->weight};
    }
    FOR_EACH(ChildGroup, group, groups)
        builder->group_of[group->label] = 0;
}

static int compare_heaviest_first(const void *a, const void *b)
{
    return COMPARE(((const ChildGroup *)b)->node.total.period,
                   ((const ChildGroup *)a)->node.total.period);
}

static u64 least_for_children(const TreeBuilder *builder, const CallNode *node)
{
    return builder->options->type == GRAPH_FRACTAL
               ? graph_least_period(builder->options, node->total.period - node->own.period)
               : builder->least_period;
}

/* How many frames all the paths have in common, up to `to`. The first `from` are known to be
 * common. */
static u32 common_length(const TreeBuilder *builder, const PathRest *paths, u32 count, u32 from,
                         u32 to)
{
    const ptrdiff_t direction = builder->direction;
    const u32 *labels = builder->labels;
    for (const PathRest *path = paths; to > from && path < paths + count; path++) {
        const u32 most = MIN(to, path->left);
        const ptrdiff_t lowest = direction > 0 ? from : 1 - (ptrdiff_t)to;
        if (most == to &&
            !memcmp(path->place + lowest, paths->place + lowest, (to - from) * sizeof(u32)))
            continue;
        for (to = from; to < most && labels[path->place[to * direction]] ==
                                         labels[paths->place[to * direction]];)
            to++;
    }
    return to;
}

/* Most of a tree is runs of single children, which are far faster to find by comparing whole paths.
 * The length compared doubles each time, since the very last path may diverge early. */
static CallNode *follow_common_run(TreeBuilder *builder, CallNode *node, PathRest *paths, u32 count)
{
    const ptrdiff_t direction = builder->direction;
    u32 length = 0;
    for (u32 end = FIRST_RUN_LENGTH;
         count && (length = common_length(builder, paths, count, length, end)) == end;)
        end *= 2;
    if (!length || node->total.period < least_for_children(builder, node))
        return node;
    CallNode *run = arena_new(&builder->nodes, CallNode, length);
    for (u32 i = 0; i < length; node = &run[i++]) {
        run[i] = (CallNode){.place = profile_place(builder->profile, paths->place[i * direction]),
                            .total = node->total};
        node->children = &run[i];
        node->child_count = 1;
    }
    for (PathRest *path = paths; path < paths + count; path++) {
        path->place += length * direction;
        path->left -= length;
    }
    return node;
}

/* Loops along the heaviest child and recurses only into the others, because a call chain can be
 * deeper than our own stack allows. */
static void add_children(TreeBuilder *builder, CallNode *node, PathRest *paths, u32 count)
{
    while (node) {
        node = follow_common_run(builder, node, paths, count);
        g_autoptr(GArray) groups = group_by_next_frame(builder, node, paths, count);
        advance_paths(builder, groups, paths, count);
        g_array_sort(groups, compare_heaviest_first);

        const u64 least = least_for_children(builder, node);
        node->children = arena_new(&builder->nodes, CallNode, groups->len);
        FOR_EACH(ChildGroup, group, groups) {
            if (group->node.total.period < least)
                break;
            CallNode *child = &node->children[node->child_count++];
            *child = group->node;
            if (child != node->children) {
                add_children(builder, child, group->paths, group->count);
            } else {
                paths = group->paths;
                count = group->count;
            }
        }
        node = node->child_count ? node->children : NULL;
    }
}

static CallNode *build(TreeBuilder *builder, const Row *row, u64 whole)
{
    CallNode *root = arena_new(&builder->nodes, CallNode, 1);
    builder->least_period = graph_least_period(builder->options, whole);
    if (!row->paths || (builder->options->type != GRAPH_FRACTAL &&
                        row->counts[0].of[ROW_SUM_CHILDREN] < builder->least_period))
        return root;

    g_array_set_size(builder->paths, row->paths->len);
    g_array_set_size(builder->scratch, row->paths->len);
    PathRest *rest = (PathRest *)builder->paths->data;
    FOR_EACH(Path, path, row->paths) {
        const Tally *tally = builder->profile->tallies->pdata[path->tally];
        u32 length = builder->direction < 0 ? path->start : tally->place_count - path->start;
        *rest = (PathRest){
            .place = &tally->places[path->start], .left = length, .weight = tally_weight(tally)};
        weight_add(&root->total, rest++->weight);
    }
    add_children(builder, root, (PathRest *)builder->paths->data, row->paths->len);
    return root;
}

const CallNode *call_trees_add(CallTrees *trees, const Row *row, u64 whole)
{
    return build(trees->builders, row, whole);
}

static void build_task(void *context, size_t index, unsigned worker)
{
    CallTrees *trees = context;
    TreeBuilder *builder = &trees->builders[worker];
    const size_t size_before = builder->nodes.total;
    const bool has_room = !index || trees->size < (size_t)BYTES_PER_WORKER * pool_size(trees->pool);
    trees->roots->pdata[index] =
        has_room ? build(builder, trees->rows->pdata[trees->first + index], trees->whole) : NULL;
    trees->size += builder->nodes.total - size_before;
}

const CallNode *call_trees_build(CallTrees *trees, const HistogramTable *table,
                                 const GPtrArray *rows, guint index)
{
    if (rows != trees->rows || index - trees->first >= trees->roots->len ||
        !trees->roots->pdata[index - trees->first]) {
        const unsigned workers = pool_size(trees->pool);
        for (unsigned i = 0; i < workers; i++)
            arena_clear(&trees->builders[i].nodes);
        trees->rows = rows;
        trees->first = index;
        trees->size = 0;
        trees->whole = table->totals[0];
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
    while (next - parent->children >=
           MIN(parent->child_count, walk->most_children ?: G_MAXUINT32)) {
        if (!path->len)
            return NULL;
        next = (const CallNode *)g_ptr_array_steal_index(path, path->len - 1) + 1;
        parent = path->len ? path->pdata[path->len - 1] : root;
    }
    g_ptr_array_add(path, (void *)next);
    return next;
}

void call_node_write(const CallNode *node, const Query *query, GString *out)
{
    const Place *place = node->place;
    const Symbol *symbol = place->scope.symbol;
    if (!symbol) {
        text_add(out, place->frame.offset ? "0x" : "");
        text_hex(out, place_unnamed_offset(place), 0);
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
