#include "profile/call_tree.h"

#include "base/text.h"
#include "fields/place_text.h"

#include <stdatomic.h>

enum { TREES_PER_WORKER = 32, BYTES_PER_WORKER = 2 << 20, FIRST_STRETCH = 16 };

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

/* What one worker builds with. */
typedef struct {
    const Profile *profile;
    const GraphOptions *options;
    const u32 *labels;
    u32 *fork_of; /* by label, plus one; zeros between uses */
    GArray *trails, *spare;
    int direction;
    u64 least_period;
    Arena nodes;
} Grower;

struct CallTrees {
    Pool *pool;
    u32 *labels;     /* by place: equal for places that the graph does not tell apart */
    Grower *growers; /* by worker */

    /* The trees that were built together: those of `rows`, from `first` on. */
    const GPtrArray *rows;
    guint first;
    u64 whole;
    GPtrArray *roots; /* NULL for those that there was no room for */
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
    *trees = (CallTrees){pool, label_places(profile, options, &label_count),
                         g_new(Grower, pool_size(pool)), .roots = g_ptr_array_new()};
    for (unsigned i = 0; i < pool_size(pool); i++)
        trees->growers[i] = (Grower){
            .profile = profile,
            .options = options,
            .labels = trees->labels,
            .fork_of = g_new0(u32, label_count + 1),
            .trails = g_array_new(false, false, sizeof(Trail)),
            .spare = g_array_new(false, false, sizeof(Trail)),
            .direction = options->order == ORDER_CALLER ? -1 : 1,
        };
    return trees;
}

void call_trees_free(CallTrees *trees)
{
    for (Grower *grower = trees->growers; grower < trees->growers + pool_size(trees->pool);
         grower++) {
        g_free(grower->fork_of);
        g_array_unref(grower->trails);
        g_array_unref(grower->spare);
        arena_clear(&grower->nodes);
    }
    g_free(trees->growers);
    g_free(trees->labels);
    g_ptr_array_unref(trees->roots);
    g_free(trees);
}

/* Sums the trails by where they go next; those that end are the node's own. */
static GArray *find_forks(Grower *grower, CallNode *node, const Trail *trails, u32 count)
{
    GArray *forks = ARRAY_OF(Fork);
    for (const Trail *trail = trails; trail < trails + count; trail++) {
        if (!trail->left) {
            weight_add(&node->own, trail->weight);
            continue;
        }
        u32 label = grower->labels[*trail->place];
        if (!grower->fork_of[label]) {
            g_array_append_vals(
                forks, &(Fork){label, .node.place = profile_place(grower->profile, *trail->place)},
                1);
            grower->fork_of[label] = forks->len;
        }
        Fork *fork = &g_array_index(forks, Fork, grower->fork_of[label] - 1);
        fork->count++;
        weight_add(&fork->node.total, trail->weight);
    }
    return forks;
}

/* Moves each trail one step on, and rearranges them so that each fork's are together. */
static void share_out(Grower *grower, GArray *forks, Trail *trails, u32 count)
{
    Trail *spare = memcpy(grower->spare->data, trails, count * sizeof *trails);
    FOR_EACH(Fork, fork, forks) {
        fork->trails = trails;
        trails += fork->count;
        fork->count = 0;
    }
    for (const Trail *trail = spare; trail < spare + count; trail++) {
        if (!trail->left)
            continue;
        Fork *fork =
            &g_array_index(forks, Fork, grower->fork_of[grower->labels[*trail->place]] - 1);
        fork->trails[fork->count++] =
            (Trail){trail->place + grower->direction, trail->left - 1, trail->weight};
    }
    FOR_EACH(Fork, fork, forks)
        grower->fork_of[fork->label] = 0;
}

static int compare_heaviest_first(const void *a, const void *b)
{
    return COMPARE(((const Fork *)b)->node.total.period, ((const Fork *)a)->node.total.period);
}

static u64 least_for_children(const Grower *grower, const CallNode *node)
{
    return grower->options->type == GRAPH_FRACTAL
               ? graph_least_period(grower->options, node->total.period - node->own.period)
               : grower->least_period;
}

/* How far all the trails agree, given that they do up to `from`. */
static u32 agreement(const Grower *grower, const Trail *trails, u32 count, u32 from, u32 to)
{
    const ptrdiff_t direction = grower->direction;
    const u32 *labels = grower->labels;
    for (const Trail *trail = trails; to > from && trail < trails + count; trail++) {
        const u32 most = MIN(to, trail->left);
        const ptrdiff_t lowest = direction > 0 ? from : 1 - (ptrdiff_t)to;
        if (most == to &&
            !memcmp(trail->place + lowest, trails->place + lowest, (to - from) * sizeof(u32)))
            continue;
        for (to = from; to < most && labels[trail->place[to * direction]] ==
                                         labels[trails->place[to * direction]];)
            to++;
    }
    return to;
}

/* Most of a tree is runs without forks. Going along each trail in turn finds them far sooner, in
 * stretches that double, since the very last trail may be the one that turns off early. */
static CallNode *follow_common_run(Grower *grower, CallNode *node, Trail *trails, u32 count)
{
    const ptrdiff_t direction = grower->direction;
    u32 length = 0;
    for (u32 end = FIRST_STRETCH;
         count && (length = agreement(grower, trails, count, length, end)) == end;)
        end *= 2;
    if (!length || node->total.period < least_for_children(grower, node))
        return node;
    CallNode *run = arena_new(&grower->nodes, CallNode, length);
    for (u32 i = 0; i < length; node = &run[i++]) {
        run[i] =
            (CallNode){profile_place(grower->profile, trails->place[i * direction]), node->total};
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
static void grow(Grower *grower, CallNode *node, Trail *trails, u32 count)
{
    while (node) {
        node = follow_common_run(grower, node, trails, count);
        g_autoptr(GArray) forks = find_forks(grower, node, trails, count);
        share_out(grower, forks, trails, count);
        g_array_sort(forks, compare_heaviest_first);

        const u64 least = least_for_children(grower, node);
        node->children = arena_new(&grower->nodes, CallNode, forks->len);
        FOR_EACH(Fork, fork, forks) {
            if (fork->node.total.period < least)
                break;
            CallNode *child = &node->children[node->child_count++];
            *child = fork->node;
            if (child != node->children) {
                grow(grower, child, fork->trails, fork->count);
            } else {
                trails = fork->trails;
                count = fork->count;
            }
        }
        node = node->child_count ? node->children : NULL;
    }
}

static CallNode *build(Grower *grower, const Row *row, u64 whole)
{
    CallNode *root = arena_new(&grower->nodes, CallNode, 1);
    grower->least_period = graph_least_period(grower->options, whole);
    if (!row->paths || (grower->options->type != GRAPH_FRACTAL &&
                        row->counts[0].of[METRIC_CHILDREN] < grower->least_period))
        return root;

    g_array_set_size(grower->trails, row->paths->len);
    g_array_set_size(grower->spare, row->paths->len);
    Trail *trail = (Trail *)grower->trails->data;
    FOR_EACH(Path, path, row->paths) {
        const Tally *tally = grower->profile->tallies->pdata[path->tally];
        u32 length = grower->direction < 0 ? path->start : tally->place_count - path->start;
        *trail = (Trail){&tally->places[path->start], length, tally_weight(tally)};
        weight_add(&root->total, trail++->weight);
    }
    grow(grower, root, (Trail *)grower->trails->data, row->paths->len);
    return root;
}

const CallNode *call_trees_add(CallTrees *trees, const Row *row, u64 whole)
{
    return build(trees->growers, row, whole);
}

static void build_in_turn(void *context, size_t index, unsigned worker)
{
    CallTrees *trees = context;
    Grower *grower = &trees->growers[worker];
    const size_t size_before = grower->nodes.total;
    const bool has_room = !index || trees->size < (size_t)BYTES_PER_WORKER * pool_size(trees->pool);
    trees->roots->pdata[index] =
        has_room ? build(grower, trees->rows->pdata[trees->first + index], trees->whole) : NULL;
    trees->size += grower->nodes.total - size_before;
}

const CallNode *call_trees_build(CallTrees *trees, const Table *table, const GPtrArray *rows,
                                 guint index)
{
    if (rows != trees->rows || index - trees->first >= trees->roots->len ||
        !trees->roots->pdata[index - trees->first]) {
        const unsigned workers = pool_size(trees->pool);
        for (unsigned i = 0; i < workers; i++)
            arena_clear(&trees->growers[i].nodes);
        trees->rows = rows;
        trees->first = index;
        trees->size = 0;
        trees->whole = table->totals[0];
        g_ptr_array_set_size(trees->roots, (int)MIN(rows->len - index, TREES_PER_WORKER * workers));
        pool_run(trees->pool, build_in_turn, trees, trees->roots->len);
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
