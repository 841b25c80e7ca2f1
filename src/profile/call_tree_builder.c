#include "profile/call_tree_builder.h"

#include "base/sort.h"
#include "base/text.h"
#include "fields/place_text.h"

static void write_label(const Place *place, const GraphOptions *options, GString *out)
{
    place_write_function_identity(place, out);
    if (options->key == KEY_LINE && place->scope.file)
        place_write_line(place, true, out);
    else if (options->key == KEY_ADDRESS)
        text_hex(out, frame_shown_offset(place->frame), 0);
}

typedef struct {
    const Histogram *histogram;
    SharedTable known; /* an item is a label, and then its number */
    u32 *labels;
} Labelling;

/* A label's number is that of some place that has it. */
static void label_places(void *context, size_t first, size_t end, Arena *arena)
{
    Labelling *job = context;
    const Histogram *histogram = job->histogram;
    g_autoptr(GString) label = g_string_new(NULL);
    for (u32 place = (u32)first; place < end; place++) {
        write_label(profile_place(histogram->profile, place), &histogram->query->options.graph,
                    g_string_truncate(label, 0));
        const size_t size = label->len;
        const u32 hash = (u32)intern_hash(label->str, size);
        const u8 *found = shared_find(&job->known, hash, label->str, size);
        if (!found) {
            text_bytes(label, &place, sizeof place);
            void *item = memcpy(shared_item_new(arena, label->len), label->str, label->len);
            found = shared_add(&job->known, hash, item, size);
        }
        job->labels[place] = load_u32(found + size, false);
    }
}

u32 *call_tree_labels_new(const Histogram *histogram)
{
    enum { PLACES_PER_TASK = 2048 };
    const Profile *profile = histogram->profile;
    const guint count = profile->places->len;
    g_auto(Arena) arena = {0};
    Labelling job = {
        .histogram = histogram, .known = shared_table_new(count / 2), .labels = g_new(u32, count)};
    pool_run_with_arenas(profile->session->pool, label_places, &job, count, PLACES_PER_TASK,
                         &arena);
    shared_table_clear(&job.known);
    return job.labels;
}

/* Some of a row's stacks, which have all come to one node of the profile. */
typedef struct {
    Weight weight;
    u32 lowest; /* of the tallies' numbers, which settles ties */
    u32 node;
    /* In caller order they go on towards their own innermost nodes, so the path has the tallies. */
    const RowTally *first, *end;
    const Row *left_out; /* the tallies whose own row this is do not count */
    u32 next_in_group;
} Path;

/* The paths that go on from a node of the graph to the same child. */
typedef struct {
    Weight weight;
    u32 lowest, place, first_path;
} ChildGroup;

struct TreeBuilder {
    const Histogram *histogram;
    const Profile *profile;
    const GraphOptions *options;
    const u32 *labels;
    Arena nodes;
    u64 least_period;
    Path *paths; /* the first is unused, so that 0 is none */
    u32 path_count, most_paths;
    GArray *groups; /* ChildGroup: those of each level that is not yet done */
    u32 *group_of;  /* by label, plus one; all zeros between uses */
    GArray *own;    /* RowTally: the row's own */

    /* For callee order. */
    GArray *calls; /* KeyedPointer */
    u32 *starts;   /* by tally: its innermost node in the row */
    u32 *path_at;  /* by node: the path that last came to it */
};

TreeBuilder *tree_builder_new(const Histogram *histogram, const u32 *labels)
{
    const Profile *profile = histogram->profile;
    const GraphOptions *options = &histogram->query->options.graph;
    const bool goes_out = options->order != ORDER_CALLER;
    TreeBuilder *builder = worker_memory_new(sizeof *builder);
    *builder = (TreeBuilder){.histogram = histogram,
                             .profile = profile,
                             .options = options,
                             .labels = labels,
                             .groups = g_array_new(false, false, sizeof(ChildGroup)),
                             .group_of = g_new0(u32, profile->places->len),
                             .own = ARRAY_OF(RowTally),
                             .calls = ARRAY_OF(KeyedPointer),
                             .starts = g_new(u32, goes_out ? profile->tallies->len : 0),
                             .path_at = g_new0(u32, goes_out ? profile->nodes->len : 0)};
    return builder;
}

void tree_builder_free(TreeBuilder *builder)
{
    arena_clear(&builder->nodes);
    g_free(builder->paths);
    g_array_unref(builder->groups);
    g_free(builder->group_of);
    g_array_unref(builder->own);
    g_array_unref(builder->calls);
    g_free(builder->starts);
    g_free(builder->path_at);
    free(builder);
}

Arena *tree_builder_nodes(TreeBuilder *builder)
{
    return &builder->nodes;
}

ALWAYS_INLINE void add_path(TreeBuilder *builder, Path path)
{
    if (!path.weight.samples)
        return;
    if (G_UNLIKELY(builder->path_count >= builder->most_paths)) {
        builder->most_paths = MAX(2 * builder->most_paths, 1024);
        builder->paths = g_renew(Path, builder->paths, builder->most_paths);
    }
    builder->paths[builder->path_count++] = path;
}

/* Takes the first of a path's tallies that are at or below `node`, as a new path there. */
ALWAYS_INLINE Path split_off(const TreeBuilder *builder, Path *whole, u32 node)
{
    const u32 end = profile_node(builder->profile, node)->end;
    Path part = {
        .lowest = G_MAXUINT32, .node = node, .first = whole->first, .left_out = whole->left_out};
    const RowTally *tally = whole->first;
    for (; tally < whole->end && tally->stack < end; tally++) {
        if (tally->is_in_graphs && (!part.left_out || tally->own != part.left_out)) {
            weight_add(&part.weight, tally->weight);
            part.lowest = MIN(part.lowest, tally->number);
        }
    }
    part.end = whole->first = tally;
    return part;
}

/* The node that leads to `innermost`, among `callee` and those after it that have the same caller.
 * It searches from both ends, as either way alone can be long. */
static inline u32 callee_towards(const Profile *profile, u32 callee, u32 innermost)
{
    const u32 caller = profile_node(profile, callee)->caller;
    for (u32 inner = innermost; profile_node(profile, callee)->end <= innermost;
         inner = profile_node(profile, inner)->caller) {
        if (profile_node(profile, inner)->caller == caller)
            return inner;
        callee = profile_node(profile, callee)->end;
    }
    return callee;
}

/* Adds a path for each callee that the stacks of `path` go on to. */
static void go_in(TreeBuilder *builder, Path path)
{
    const Profile *profile = builder->profile;
    u32 callee = path.node + 1;
    if (path.first->stack > path.node && path.weight.samples) {
        callee = callee_towards(profile, callee, path.first->stack);
        if (path.end[-1].stack < profile_node(profile, callee)->end) {
            path.node = callee;
            add_path(builder, path);
            return;
        }
    }
    while (path.first < path.end && path.first->stack == path.node)
        path.first++;
    while (path.first < path.end) {
        callee = callee_towards(profile, callee, path.first->stack);
        add_path(builder, split_off(builder, &path, callee));
    }
}

/* Adds a path at a node, or adds to the one that is there among those from `first` on. */
static inline void go_out_to(TreeBuilder *builder, u32 first, u32 node, Weight weight, u32 lowest)
{
    const u32 number = builder->path_at[node];
    if (number >= first && number < builder->path_count && builder->paths[number].node == node) {
        weight_add(&builder->paths[number].weight, weight);
        builder->paths[number].lowest = MIN(builder->paths[number].lowest, lowest);
    } else if (node != NO_STACK) {
        builder->path_at[node] = builder->path_count;
        add_path(builder, (Path){.weight = weight, .lowest = lowest, .node = node});
    }
}

static void list_own_tallies(TreeBuilder *builder, const Row *row)
{
    const RowTally *tallies = builder->histogram->tallies;
    g_array_set_size(builder->own, 0);
    for (u32 own = row->last_own; own; own = tallies[own - 1].earlier_own)
        g_array_append_val(builder->own, tallies[own - 1]);
}

/* A sample in the row shows its whole stack. One below it shows the stack from the row on. */
static void start_inwards(TreeBuilder *builder, const Row *row)
{
    const RowTally *tallies = builder->histogram->tallies;
    ARRAY_SORT_BY(RowTally, stack, builder->own);
    const RowTally *own = (const RowTally *)builder->own->data;
    if (builder->own->len)
        go_in(builder, (Path){.node = NO_STACK, .first = own, .end = own + builder->own->len});
    for (const RowCall *call = row->calls; call; call = call->next) {
        Path all = {.first = &tallies[call->first], .end = &tallies[call->end], .left_out = row};
        add_path(builder, split_off(builder, &all, call->node));
    }
}

static void find_innermost_calls(TreeBuilder *builder, const Row *row)
{
    GArray *calls = g_array_set_size(builder->calls, 0);
    for (const RowCall *call = row->calls; call; call = call->next)
        ARRAY_ADD(KeyedPointer, calls, .key = call->node, .item = (void *)call);
    ARRAY_SORT_BY(KeyedPointer, key, calls);
    FOR_EACH(KeyedPointer, each, calls) {
        const RowCall call = *(const RowCall *)each->item;
        for (u32 i = call.first; i < call.end; i++)
            builder->starts[i] = call.node;
    }
}

static void start_outwards(TreeBuilder *builder, const Row *row)
{
    const RowTally *tallies = builder->histogram->tallies;
    FOR_EACH(RowTally, own, builder->own)
        go_out_to(builder, 1, (u32)own->stack, own->weight, own->number);
    find_innermost_calls(builder, row);
    for (const RowCall *call = row->calls; call; call = call->next)
        for (u32 i = call->first; i < call->end && call->is_outermost; i++)
            if (tallies[i].is_in_graphs && tallies[i].own != row)
                go_out_to(builder, 1, builder->starts[i], tallies[i].weight, tallies[i].number);
}

/* Adds the paths that a group's become one frame on. */
static void advance(TreeBuilder *builder, u32 first_in_group)
{
    const u32 first = builder->path_count;
    for (u32 number = first_in_group; number; number = builder->paths[number].next_in_group) {
        const Path *path = &builder->paths[number];
        if (builder->options->order == ORDER_CALLER)
            go_in(builder, *path);
        else
            go_out_to(builder, first, profile_node(builder->profile, path->node)->caller,
                      path->weight, path->lowest);
    }
}

/* Appends a group for each label among the paths from `first` on. Returns their total weight. */
static Weight group_by_label(TreeBuilder *builder, u32 first)
{
    GArray *groups = builder->groups;
    const guint first_group = groups->len;
    Weight total = {0};
    for (u32 number = first; number < builder->path_count; number++) {
        Path *path = &builder->paths[number];
        const u32 place = profile_node(builder->profile, path->node)->place;
        u32 *index = &builder->group_of[builder->labels[place]];
        if (!*index)
            *index = ARRAY_ADD(ChildGroup, groups, .lowest = G_MAXUINT32)->len;
        ChildGroup *group = &g_array_index(groups, ChildGroup, *index - 1);
        weight_add(&group->weight, path->weight);
        weight_add(&total, path->weight);
        group->place = path->lowest < group->lowest ? place : group->place;
        group->lowest = MIN(group->lowest, path->lowest);
        path->next_in_group = group->first_path;
        group->first_path = number;
    }
    for (guint i = first_group; i < groups->len; i++)
        builder->group_of[builder->labels[g_array_index(groups, ChildGroup, i).place]] = 0;
    return total;
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const ChildGroup *a = left, *b = right;
    return COMPARE(b->weight.period, a->weight.period) ?: COMPARE(a->lowest, b->lowest);
}

/* NULL if none of the group's paths is at the source of a branch. */
static const BranchSums *sum_branches(TreeBuilder *builder, const ChildGroup *group)
{
    BranchSums sums = {0};
    for (u32 number = group->first_path; number; number = builder->paths[number].next_in_group) {
        const Path *path = &builder->paths[number];
        const BranchCounts *counts =
            &g_array_index(builder->profile->branches, BranchCounts, path->node);
        const u64 samples = counts->taken ? path->weight.samples : 0;
        sums.samples += samples;
        sums.taken += samples * counts->taken;
        sums.timed += samples * counts->timed;
        sums.cycles += samples * counts->cycles;
        sums.predicted += samples * counts->predicted;
        sums.mispredicted += samples * counts->mispredicted;
        sums.aborted += samples * counts->aborted;
    }
    return sums.samples ? arena_copy(&builder->nodes, &sums, sizeof sums) : NULL;
}

/* Gives the node a child for each group from `first` on that is above the threshold, and leaves
 * just those groups, in the same order. */
static void make_children(TreeBuilder *builder, CallNode *node, guint first)
{
    const u64 least =
        builder->options->type == GRAPH_FRACTAL
            ? graph_least_period(builder->options, node->total.period - node->own.period)
            : builder->least_period;
    ChildGroup *groups = (ChildGroup *)builder->groups->data;
    for (guint i = first; i < builder->groups->len; i++)
        if (groups[i].weight.period >= least)
            groups[first + node->child_count++] = groups[i];
    if (node->child_count > 1)
        qsort(groups + first, node->child_count, sizeof *groups, compare_heaviest_first);
    node->children = arena_new(&builder->nodes, CallNode, node->child_count);
    for (u32 i = 0; i < node->child_count; i++)
        node->children[i] = (CallNode){
            .place = profile_place(builder->profile, groups[first + i].place),
            .total = groups[first + i].weight,
            .branch =
                builder->profile->branches ? sum_branches(builder, &groups[first + i]) : NULL};
    g_array_set_size(builder->groups, first + node->child_count);
}

/* Gives the node its children from the paths from `first` on, and drops those. It loops along the
 * heaviest child and recurses only into the others, as a call chain can be deeper than our own
 * stack allows. */
static void add_children(TreeBuilder *builder, CallNode *node, u32 first)
{
    GArray *groups = builder->groups;
    const guint first_group = groups->len;
    for (;; node = node->children) {
        const Weight going_on = group_by_label(builder, first);
        node->total = node->place ? node->total : going_on;
        node->own = (Weight){.samples = node->total.samples - going_on.samples,
                             .period = node->total.period - going_on.period};
        make_children(builder, node, first_group);
        if (!node->child_count)
            break;
        const u32 end = builder->path_count;
        for (u32 i = node->child_count; i--;) {
            advance(builder, g_array_index(groups, ChildGroup, first_group + i).first_path);
            if (i)
                add_children(builder, &node->children[i], end);
        }
        memmove(&builder->paths[first], &builder->paths[end],
                (builder->path_count - end) * sizeof(Path));
        builder->path_count -= end - first;
        g_array_set_size(groups, first_group);
    }
    builder->path_count = first;
}

static const CallNode *build(TreeBuilder *builder, const Row *row, u64 whole)
{
    CallNode *root = arena_new(&builder->nodes, CallNode, 1);
    builder->least_period = graph_least_period(builder->options, whole);
    builder->path_count = 1;
    (builder->options->order == ORDER_CALLER ? start_inwards : start_outwards)(builder, row);
    add_children(builder, root, 1);
    return root;
}

const CallNode *tree_builder_build(TreeBuilder *builder, const Row *row, u64 whole)
{
    list_own_tallies(builder, row);
    return build(builder, row, whole);
}

const CallNode *tree_builder_build_of(TreeBuilder *builder, const GArray *tallies, u64 whole)
{
    g_array_append_vals(g_array_set_size(builder->own, 0), tallies->data, tallies->len);
    return build(builder, &(Row){0}, whole);
}
