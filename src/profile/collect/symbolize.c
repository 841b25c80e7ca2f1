#include "profile/collect/symbolize.h"

#include "base/sort.h"
#include "fields/unique_names.h"
#include "profile/collect/branch_history.h"
#include "profile/collect/frame_pointers.h"
#include "profile/collect/stack_patterns.h"
#include "profile/collect/symbolize_data.h"

enum { FRAMES_AHEAD = 4, FRAMES_PER_TASK = 1024 };

typedef struct {
    const Session *session;
    GPtrArray *jobs; /* each an array of one binary's DistinctFrames */
} Naming;

static void name_binary(void *context, size_t index, unsigned worker)
{
    const Naming *naming = context;
    if (worker == 0)
        session_progress(naming->session, "Naming", (double)index / naming->jobs->len);
    GArray *frames = naming->jobs->pdata[index];
    const Catalog *catalog = naming->session->catalog;
    /* In order of offset, each search finds the last one's path in the processor's cache. */
    ARRAY_SORT_BY(KeyedPointer, key, frames);
    g_autoptr(GArray) offsets = ARRAY_OF(u64);
    FOR_EACH(KeyedPointer, each, frames)
        g_array_append_val(offsets, each->key);
    const DistinctFrame *first = g_array_index(frames, KeyedPointer, 0).item;
    const Binary *binary = catalog_binary(catalog, first->frame.binary);
    binary_look_ahead(binary, offsets);
    FOR_EACH(KeyedPointer, each, frames) {
        DistinctFrame *distinct = each->item;
        __builtin_prefetch(each[MIN(FRAMES_AHEAD, each_end - each - 1)].item);
        distinct->location = frame_locate(&distinct->frame, catalog);
        distinct->depth = (u16)distinct->location->depth;
    }
    binary_release_pages(binary);
}

static int compare_longest_first(const void *a, const void *b)
{
    return COMPARE((*(GArray *const *)b)->len, (*(GArray *const *)a)->len);
}

static void locate_all(const Session *session, const GPtrArray *frames)
{
    g_autoptr(GPtrArray) jobs = POINTERS_FREED_BY(g_array_unref);
    g_autofree GArray **by_binary = g_new0(GArray *, catalog_binaries(session->catalog)->len);
    FOR_EACH_POINTER(DistinctFrame, distinct, frames) {
        GArray **job = &by_binary[distinct->frame.binary];
        if (!*job)
            g_ptr_array_add(jobs, *job = ARRAY_OF(KeyedPointer));
        ARRAY_ADD(KeyedPointer, *job, .key = frame_code_offset(distinct->frame), .item = distinct);
    }
    g_ptr_array_sort(jobs, compare_longest_first);
    pool_run(session->pool, name_binary, &(Naming){.session = session, .jobs = jobs}, jobs->len);
}

typedef struct {
    const GPtrArray *frames;
    Place *places;
} PlaceFilling;

static void fill_places(void *context, size_t first, size_t end, G_GNUC_UNUSED unsigned worker)
{
    const PlaceFilling *job = context;
    for (size_t i = first; i < end; i++) {
        const DistinctFrame *distinct = job->frames->pdata[i];
        const Location *location = distinct->location;
        Place *own = &job->places[distinct->first_place];
        *own = place_of_sample(distinct->frame, location);
        for (u32 level = 0; location->depth > 1 && level < location->depth; level++) {
            own[1 + level] = *own;
            own[1 + level].scope = location->scopes[level];
        }
    }
}

static void make_places(Profile *profile, const GPtrArray *frames)
{
    u32 count = 0;
    FOR_EACH_POINTER(DistinctFrame, distinct, frames) {
        distinct->first_place = count;
        count += 1 + (distinct->depth > 1 ? distinct->depth : 0);
    }
    g_array_set_size(profile->places, count);
    pool_run_ranges(profile->session->pool, fill_places,
                    &(PlaceFilling){.frames = frames, .places = (Place *)profile->places->data},
                    frames->len, FRAMES_PER_TASK);
}

static void list_frame(GPtrArray *frames, DistinctFrame *distinct)
{
    if (!distinct->is_listed)
        g_ptr_array_add(frames, distinct);
    distinct->is_listed = true;
}

static inline void list_stack(FrameNode *node, GPtrArray *frames, GPtrArray *nodes)
{
    const guint first = nodes->len;
    for (; node && !node->is_listed; node = node->caller) {
        node->is_listed = true;
        list_frame(frames, node->distinct);
        g_ptr_array_add(nodes, node);
    }
    for (guint low = first, high = nodes->len; low + 1 < high--; low++) {
        void *inner = nodes->pdata[low];
        nodes->pdata[low] = nodes->pdata[high];
        nodes->pdata[high] = inner;
    }
}

/* Lists frames in order of first appearance, and nodes after their callers. */
static void list_tree(const Profile *profile, const GPtrArray *wakers, GPtrArray *frames,
                      GPtrArray *nodes)
{
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        const Tally *later =
            profile->tallies->pdata[MIN(tally->number + FRAMES_AHEAD, profile->tallies->len - 1)];
        __builtin_prefetch(later->distinct);
        __builtin_prefetch(later->frames);
        list_frame(frames, tally->distinct);
        list_stack(tally->frames, frames, nodes);
    }
    FOR_EACH_POINTER(FrameNode, waker, wakers)
        list_stack(waker, frames, nodes);
}

/* The innermost node of each distinct stack that ended a sleep. */
static GPtrArray *list_wakers(const Profile *profile)
{
    GPtrArray *wakers = g_ptr_array_new();
    if (!profile->has_sleep_contexts)
        return wakers;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        const SleepContext *sleep = profile_sleep(profile, tally);
        if (sleep && sleep->waker_frames && g_hash_table_add(seen, sleep->waker_frames))
            g_ptr_array_add(wakers, sleep->waker_frames);
    }
    return wakers;
}

static void add_place_nodes(Profile *profile, FrameNode *node, bool expands_inlines)
{
    const DistinctFrame *frame = node->distinct;
    const u32 depth = expands_inlines ? frame->depth : 1;
    node->place_node = node->caller ? node->caller->place_node : NO_STACK;
    for (u32 level = depth; level--;)
        node->place_node =
            profile_add_node(profile, frame->first_place + (depth > 1) + level, node->place_node);
}

/* With `expands_inlines`, a frame of a stack becomes a place for each of its inlined calls. */
static void name_places(Profile *profile, const GPtrArray *wakers, bool expands_inlines)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    list_tree(profile, wakers, frames, nodes);
    locate_all(profile->session, frames);
    make_places(profile, frames);
    const PlaceSets own = {.places = &profile->places,
                           .count = 1,
                           .arena = &profile->arena,
                           .pool = profile->session->pool};
    unique_names_for_binaries(&own);
    unique_names_for_code(&own);

    for (guint i = 0; i < nodes->len; i++) {
        prefetch_later_item(nodes->pdata + i, nodes->pdata + nodes->len);
        __builtin_prefetch(
            ((FrameNode *)nodes->pdata[MIN(i + FRAMES_AHEAD, nodes->len - 1)])->distinct);
        add_place_nodes(profile, nodes->pdata[i], expands_inlines);
    }
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        tally->place = tally->distinct->first_place;
        tally->stack = tally->frames ? tally->frames->place_node : NO_STACK;
    }
}

/* Numbers the nodes anew, as a depth-first walk meets them, and drops those that no tally uses. */
static void order_nodes(Profile *profile, const GPtrArray *wakers)
{
    const u32 count = profile->nodes->len;
    PlaceNode *nodes = (PlaceNode *)profile->nodes->data;
    g_autofree u32 *numbers = g_new0(u32, count);
    /* For now, `end` is the size of what is used of a node's subtree, and a node's number is
     * counted from its caller's. */
    nodes[NO_STACK].end = 1;
    FOR_EACH_POINTER(Tally, tally, profile->tallies)
        nodes[tally->stack].end = 1;
    FOR_EACH_POINTER(FrameNode, waker, wakers)
        nodes[waker->place_node].end = 1;
    for (u32 node = count - 1; node; node--) {
        PlaceNode *caller = &nodes[nodes[node].caller];
        if (nodes[node].end)
            caller->end = (numbers[node] = MAX(caller->end, 1)) + nodes[node].end;
    }
    GArray *ordered = g_array_set_size(ARRAY_OF(PlaceNode), nodes[NO_STACK].end);
    for (u32 node = 0; node < count; node++) {
        const u32 caller = numbers[nodes[node].caller], number = numbers[node] += caller;
        if (nodes[node].end)
            g_array_index(ordered, PlaceNode, number) =
                (PlaceNode){.place = nodes[node].place,
                            .caller = caller,
                            .depth = nodes[node].depth,
                            .end = number + nodes[node].end};
    }
    FOR_EACH_POINTER(Tally, tally, profile->tallies)
        tally->stack = numbers[tally->stack];
    FOR_EACH_POINTER(FrameNode, waker, wakers)
        waker->place_node = numbers[waker->place_node];
    if (profile->branches)
        branch_history_renumber(profile, numbers, ordered->len);
    g_array_unref(profile->nodes);
    profile->nodes = ordered;
}

static void sort_by_stack(Profile *profile)
{
    g_autofree KeyedPointer *order = g_new(KeyedPointer, profile->tallies->len);
    /* The order of contexts changes no result, and nor would two that get the same bits. */
    FOR_EACH_POINTER(Tally, tally, profile->tallies)
        order[tally->number] = (KeyedPointer){
            .key = ((uintptr_t)tally->context * GOLDEN_RATIO & -BIT(40)) | tally->stack,
            .item = tally};
    sort_by_key(order, profile->tallies->len, sizeof *order, offsetof(KeyedPointer, key));
    for (guint i = 0; i < profile->tallies->len; i++)
        g_ptr_array_add(profile->tallies_by_stack, order[i].item);
}

void profile_symbolize(Profile *profile, const ProfileQuery *query)
{
    const bool is_of_branches = query->needs & NEEDS_BRANCH;
    profile->has_sleep_contexts = query->needs & NEEDS_SLEEP;
    g_autoptr(GPtrArray) wakers = list_wakers(profile);
    name_places(profile, wakers, !is_of_branches);
    if (query->needs & NEEDS_HISTORY)
        branch_history_detach(profile);
    if (query->with_stacks && !is_of_branches)
        profile_check_chains(profile);
    if (query->parent)
        profile_find_parents(profile, query->parent);
    if (query->ignored_callees)
        profile_ignore_callees(profile, query->ignored_callees);
    if (query->needs & NEEDS_HISTORY)
        branch_history_attach(profile);
    if (query->needs & NEEDS_ACCESS)
        profile_name_data(profile);
    profile->owners = g_new0(_Atomic u8, profile->places->len);
    profile->activities = g_new0(_Atomic u8, profile->tallies->len);
    order_nodes(profile, wakers);
    sort_by_stack(profile);
}
