#include "analysis/call_tree.h"

#include "base/text.h"
#include "field/place_text.h"

/* What is left of a path. */
typedef struct {
    const u32 *place;
    u32 left;
    Weight weight;
} Trail;

/* The trails that go the same way from a node. */
typedef struct {
    u32 label;
    u32 count;
    Trail *trails;
    CallNode node;
} Fork;

struct CallTrees {
    const Profile *profile;
    const GraphOptions *options;
    u32 *labels;  /* by place: equal for places that the graph does not tell apart */
    u32 *fork_of; /* by label, plus one; zeros between uses */
    GArray *trails, *spare;
    int direction;
    u64 least_period;
    Arena nodes;
};

static void write_label(const Place *place, const GraphOptions *options, GString *out)
{
    place_write_function_identity(place, out);
    if (options->key == KEY_LINE && place->scope.file)
        place_write_line(place, true, out);
    else if (options->key == KEY_ADDRESS)
        text_hex(out, frame_shown_offset(place->frame), 0);
}

CallTrees *call_trees_new(const Histogram *histogram)
{
    const GArray *places = histogram->profile->places;
    const GraphOptions *options = &histogram->query->options.graph;
    CallTrees *trees = g_new(CallTrees, 1);
    *trees = (CallTrees){
        .profile = histogram->profile,
        .options = options,
        .labels = g_new(u32, places->len),
        .fork_of = g_new0(u32, places->len + 1),
        .trails = g_array_new(false, false, sizeof(Trail)),
        .spare = g_array_new(false, false, sizeof(Trail)),
        .direction = options->order == ORDER_CALLER ? -1 : 1,
    };
    g_autoptr(InternTable) numbers = intern_table_new(sizeof(u32));
    g_autoptr(GString) label = g_string_new(NULL);
    for (u32 i = 0; i < places->len; i++) {
        write_label(profile_place(trees->profile, i), options, g_string_truncate(label, 0));
        u32 *number = intern(numbers, label->str, label->len);
        trees->labels[i] = *number = *number ?: intern_values(numbers)->len;
    }
    return trees;
}

void call_trees_free(CallTrees *trees)
{
    g_free(trees->labels);
    g_free(trees->fork_of);
    g_array_unref(trees->trails);
    g_array_unref(trees->spare);
    arena_clear(&trees->nodes);
    g_free(trees);
}

/* Sums the trails by where they go next; those that end are the node's own. */
static GArray *find_forks(CallTrees *trees, CallNode *node, const Trail *trails, u32 count)
{
    GArray *forks = ARRAY_OF(Fork);
    for (const Trail *trail = trails; trail < trails + count; trail++) {
        if (!trail->left) {
            weight_add(&node->own, trail->weight);
            continue;
        }
        u32 label = trees->labels[*trail->place];
        if (!trees->fork_of[label]) {
            g_array_append_vals(
                forks, &(Fork){label, .node.place = profile_place(trees->profile, *trail->place)},
                1);
            trees->fork_of[label] = forks->len;
        }
        Fork *fork = &g_array_index(forks, Fork, trees->fork_of[label] - 1);
        fork->count++;
        weight_add(&fork->node.total, trail->weight);
    }
    return forks;
}

/* Moves each trail one step on, and rearranges them so that each fork's are together. */
static void share_out(CallTrees *trees, GArray *forks, Trail *trails, u32 count)
{
    Trail *spare = memcpy(trees->spare->data, trails, count * sizeof *trails);
    FOR_EACH(Fork, fork, forks) {
        fork->trails = trails;
        trails += fork->count;
        fork->count = 0;
    }
    for (const Trail *trail = spare; trail < spare + count; trail++) {
        if (!trail->left)
            continue;
        Fork *fork = &g_array_index(forks, Fork, trees->fork_of[trees->labels[*trail->place]] - 1);
        fork->trails[fork->count++] =
            (Trail){trail->place + trees->direction, trail->left - 1, trail->weight};
    }
    FOR_EACH(Fork, fork, forks)
        trees->fork_of[fork->label] = 0;
}

static int compare_heaviest_first(const void *a, const void *b)
{
    return COMPARE(((const Fork *)b)->node.total.period, ((const Fork *)a)->node.total.period);
}

static u64 least_for_children(const CallTrees *trees, const CallNode *node)
{
    return trees->options->type == GRAPH_FRACTAL
               ? graph_least_period(trees->options, node->total.period - node->own.period)
               : trees->least_period;
}

/* Most of a tree is runs without forks. Going along each trail in turn finds them far sooner. */
static CallNode *follow_common_run(CallTrees *trees, CallNode *node, Trail *trails, u32 count)
{
    const ptrdiff_t direction = trees->direction;
    u32 length = count ? trails->left : 0;
    for (const Trail *trail = trails + 1; length && trail < trails + count; trail++) {
        const u32 most = MIN(length, trail->left);
        for (length = 0; length < most && trees->labels[trail->place[length * direction]] ==
                                              trees->labels[trails->place[length * direction]];)
            length++;
    }
    if (!length || node->total.period < least_for_children(trees, node))
        return node;
    CallNode *run = arena_new(&trees->nodes, CallNode, length);
    for (u32 i = 0; i < length; node = &run[i++]) {
        run[i] =
            (CallNode){profile_place(trees->profile, trails->place[i * direction]), node->total};
        node->children = &run[i];
        node->child_count = 1;
    }
    for (Trail *trail = trails; trail < trails + count; trail++) {
        trail->place += length * direction;
        trail->left -= length;
    }
    return node;
}

/* A loop along the heaviest path, as that can be deeper than our own stack allows. */
static void grow(CallTrees *trees, CallNode *node, Trail *trails, u32 count)
{
    while (node) {
        node = follow_common_run(trees, node, trails, count);
        g_autoptr(GArray) forks = find_forks(trees, node, trails, count);
        share_out(trees, forks, trails, count);
        g_array_sort(forks, compare_heaviest_first);

        const u64 least = least_for_children(trees, node);
        node->children = arena_new(&trees->nodes, CallNode, forks->len);
        FOR_EACH(Fork, fork, forks) {
            if (fork->node.total.period < least)
                break;
            CallNode *child = &node->children[node->child_count++];
            *child = fork->node;
            if (child != node->children) {
                grow(trees, child, fork->trails, fork->count);
            } else {
                trails = fork->trails;
                count = fork->count;
            }
        }
        node = node->child_count ? node->children : NULL;
    }
}

const CallNode *call_trees_add(CallTrees *trees, const Row *row, u64 whole)
{
    CallNode *root = arena_new(&trees->nodes, CallNode, 1);
    trees->least_period = graph_least_period(trees->options, whole);
    if (!row->paths || (trees->options->type != GRAPH_FRACTAL &&
                        row->counts[0].of[METRIC_CHILDREN] < trees->least_period))
        return root;

    g_array_set_size(trees->trails, row->paths->len);
    g_array_set_size(trees->spare, row->paths->len);
    Trail *trail = (Trail *)trees->trails->data;
    FOR_EACH(Path, path, row->paths) {
        const Tally *tally = trees->profile->tallies->pdata[path->tally];
        u32 length = trees->direction < 0 ? path->start : tally->place_count - path->start;
        *trail = (Trail){&tally->places[path->start], length, {tally->samples, tally->period}};
        weight_add(&root->total, trail++->weight);
    }
    grow(trees, root, (Trail *)trees->trails->data, row->paths->len);
    return root;
}

const CallNode *call_trees_build(CallTrees *trees, const Table *table, const Row *row)
{
    arena_clear(&trees->nodes);
    return call_trees_add(trees, row, table->totals[0]);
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
        text_hex(out, frame_shown_offset(place->frame), 0);
        return;
    }
    text_add(out, symbol->name);
    if (query->options.graph.key != KEY_FUNCTION && place->scope.file) {
        text_char(out, ' ');
        place_write_line(place, query->options.style.full_source_path, out);
    } else if (query->options.graph.key == KEY_ADDRESS && !symbol->is_inlined) {
        g_string_append_printf(out, " +%" PRIu64, place_symbol_offset(place));
    }
    if (symbol->is_inlined)
        text_add(out, " (inlined)");
}
