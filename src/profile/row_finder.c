/*
 * A worker takes tallies in the order of their stacks, and keeps the last stack open. For the next
 * it closes and opens only the nodes that differ. A node's row gets its Children when the node is
 * closed, so the work follows the size of the tree and not the depth of the stacks.
 */
#include "profile/row_finder.h"

#include "base/sort.h"
#include "base/text.h"
#include "profile/collect/own_frames.h"

#include <stdatomic.h>

enum { TALLIES_PER_TASK = 512 };

/* What one worker has found of a row. It goes into the row at the end, as writing to memory that
 * other workers use is slow. */
typedef struct {
    Row *row;
    u64 first_seen, height;
    u64 children, latency_children;
    u32 member;     /* whose Children those are */
    u32 times_open; /* a recursive stack counts once */
    RowCall *first_call, *last_call;
} RowPart;

typedef struct {
    u32 node;
    u32 first;           /* the index of the first tally below it */
    RowPart *part;       /* NULL if its place is not shown */
    u32 lowest;          /* of the numbers of the tallies below it */
    u64 period, latency; /* of those */
} OpenNode;

typedef struct {
    const SampleContext *context;
    RowPart *part;
} RecentRow;

typedef struct {
    Histogram *histogram;
    bool *is_shown; /* by place */
    SharedTable rows;
    struct RowFinder **finders; /* by worker */
} RowSearch;

/* One for each worker. */
typedef struct RowFinder {
    RowSearch *search;
    const Profile *profile;
    const Query *query;
    Arena arena;
    GString *key;
    GArray *added;      /* KeyedPointer: the rows that this worker was first to meet */
    RecentRow *recent;  /* by place, so that a key is written once for each context */
    InternTable *parts; /* by the address of their rows */
    const Tally *like;  /* one with the context of the open stack */
    GArray *open;       /* OpenNode, by depth, with room for more than `depth` */
    u32 depth;
} RowFinder;

static RowFinder *finder_new(RowSearch *search)
{
    const Profile *profile = search->histogram->profile;
    RowFinder *finder = worker_memory_new(sizeof *finder);
    *finder = (RowFinder){.search = search,
                          .profile = profile,
                          .query = search->histogram->query,
                          .key = g_string_new(NULL),
                          .added = ARRAY_OF(KeyedPointer),
                          .recent = g_new0(RecentRow, profile->places->len),
                          .parts = intern_table_new(sizeof(RowPart)),
                          .open = g_array_set_size(ARRAY_OF(OpenNode), 1)};
    return finder;
}

static void finder_free(RowFinder *finder)
{
    g_string_free(finder->key, true);
    g_array_unref(finder->added);
    g_free(finder->recent);
    intern_table_free(finder->parts);
    g_array_unref(finder->open);
    free(finder);
}

FieldInput histogram_field_input(const Histogram *histogram, const Tally *tally, u32 place,
                                 u32 target)
{
    const Profile *profile = histogram->profile;
    const SleepContext *sleep = profile_sleep(profile, tally);
    return (FieldInput){.sleep = sleep,
                        .waker = stack_own_place(profile, sleep_waker_stack(sleep)),
                        .context = tally->context,
                        .event = profile_event(profile, tally),
                        .model = profile->session->model,
                        .cpu_places = histogram->query->cpu_places,
                        .tracepoint = session_tracepoint(profile->session, tally->context->event),
                        .raw = tally_raw(tally),
                        .place = profile_place(profile, place),
                        .target = profile_place(profile, target),
                        .named_access = tally->named_access,
                        .samples = 1};
}

/* A row is stored after its key, which starts with its table. */
static Row *intern_row(RowFinder *finder, const HistogramTable *table, Row *parent)
{
    const GString *key = finder->key;
    const size_t row_at = (key->len + 7) & ~(size_t)7;
    const u32 hash = (u32)intern_hash(key->str, key->len);
    u8 *found = shared_find(&finder->search->rows, hash, key->str, key->len);
    if (found)
        return (Row *)(found + row_at);
    u8 *item =
        shared_item_new(&finder->arena, row_at + sizeof(Row) + table->events->len * sizeof(Counts));
    Row *row = (Row *)((u8 *)memcpy(item, key->str, key->len) + row_at);
    *row = (Row){.parent = parent,
                 .first_seen = UINT64_MAX,
                 .height = UINT64_MAX,
                 .level = parent ? parent->level + 1 : 0};
    if ((found = shared_add(&finder->search->rows, hash, item, key->len)) == item)
        ARRAY_ADD(KeyedPointer, finder->added, .item = row);
    return (Row *)(found + row_at);
}

static RowPart *part_of(RowFinder *finder, Row *row)
{
    RowPart *part = intern(finder->parts, (const void *)&row, sizeof(Row *));
    if (!part->row)
        *part = (RowPart){.row = row, .first_seen = UINT64_MAX, .height = UINT64_MAX};
    return part;
}

static RowPart *part_for_input(RowFinder *finder, FieldInput input)
{
    const Query *query = finder->query;
    const HistogramTable *table = finder->search->histogram->table_of[input.context->event];
    GString *key = g_string_truncate(finder->key, 0);
    text_bytes(key, (const void *)&table, sizeof(HistogramTable *));
    Row *parent = NULL;
    FOR_EACH(Field, field, query->keys) {
        if (query->options.hierarchy && field != (Field *)query->keys->data)
            parent = intern_row(finder, table, parent);
        if (field->write_identity) {
            field->write_identity(field_place(field, &input), key);
        } else if (field->tells_frames_apart) {
            text_bytes(key, &input.place->frame, sizeof(Frame));
            text_bytes(key, &input.target->frame, sizeof(Frame));
        } else {
            field->write(field, &input, &query->options.style, key);
        }
        text_char(key, '\0');
    }
    return part_of(finder, intern_row(finder, table, parent));
}

static inline RowPart *part_for_place(RowFinder *finder, const Tally *like, u32 place)
{
    RecentRow *recent = &finder->recent[place];
    if (recent->context != like->context && finder->search->is_shown[place])
        *recent = (RecentRow){
            .context = like->context,
            .part = part_for_input(
                finder, histogram_field_input(finder->search->histogram, like, place, place))};
    return recent->part;
}

/* A row's `first_seen` is the lowest of its tallies' numbers, and then where in that tally it is: 0
 * for the own place, or else its node, counted in the order of the call graph. */
static u32 order_in_stack(const Query *query, u32 node)
{
    return query->options.graph.order == ORDER_CALLER ? node : -node;
}

static void add_call(RowFinder *finder, RowPart *part, RowCall call)
{
    call.next = part->first_call;
    part->first_call = arena_copy(&finder->arena, &call, sizeof call);
    part->last_call = part->last_call ?: part->first_call;
}

static void write_children(RowPart *part)
{
    u64 *of = part->row->counts[part->member].of;
    shared_add_u64(&of[ROW_SUM_CHILDREN], part->children);
    if (part->latency_children)
        shared_add_u64(&of[ROW_SUM_LATENCY_CHILDREN], part->latency_children);
    part->children = part->latency_children = 0;
}

static void write_parts(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
    const RowFinder *finder = ((RowSearch *)context)->finders[index];
    if (!finder)
        return;
    FOR_EACH_POINTER(RowPart, part, intern_values(finder->parts)) {
        write_children(part);
        shared_lower_u64(&part->row->height, part->height);
        for (Row *row = part->row; row; row = row->parent)
            shared_lower_u64(&row->first_seen, part->first_seen);
        if (part->last_call)
            part->last_call->next = atomic_exchange(&part->row->calls, part->first_call);
    }
}

/* `end` is the index after the last tally below the node. */
static void close_node(RowFinder *finder, u32 end)
{
    const Query *query = finder->query;
    const OpenNode *open = &g_array_index(finder->open, OpenNode, finder->depth);
    OpenNode *caller = &g_array_index(finder->open, OpenNode, --finder->depth);
    caller->period += open->period;
    caller->latency += open->latency;
    caller->lowest = MIN(caller->lowest, open->lowest);
    RowPart *part = open->part;
    if (!part)
        return;
    const u32 member = finder->search->histogram->member_of[finder->like->context->event];
    if (member != part->member) {
        write_children(part);
        part->member = member;
    }
    const bool is_outermost = !--part->times_open;
    part->children += is_outermost ? open->period : 0;
    part->latency_children += is_outermost ? open->latency : 0;
    part->height = MIN(part->height, finder->depth);
    part->first_seen =
        MIN(part->first_seen, (u64)open->lowest << 32 | order_in_stack(query, open->node));
    if (query->has_graphs && member == 0 &&
        (is_outermost || query->options.graph.order != ORDER_CALLER))
        add_call(finder, part,
                 (RowCall){.node = open->node,
                           .first = open->first,
                           .end = end,
                           .is_outermost = is_outermost});
}

/* Closes the nodes that are not in a tally's stack. */
static void close_others(RowFinder *finder, const Tally *tally, u32 index)
{
    while (finder->depth) {
        const u32 node = g_array_index(finder->open, OpenNode, finder->depth).node;
        if (tally && tally->context == finder->like->context && tally->stack >= node &&
            tally->stack < profile_node(finder->profile, node)->end)
            return;
        close_node(finder, index);
    }
}

static void open_stack(RowFinder *finder, const Tally *tally, u32 index)
{
    const Profile *profile = finder->profile;
    const u32 depth = profile_node(profile, tally->stack)->depth;
    OpenNode *open = ARRAY_SLOT(OpenNode, finder->open, depth) - depth;
    finder->like = tally;
    for (u32 node = tally->stack, level = depth; level > finder->depth; level--) {
        RowPart *part = part_for_place(finder, tally, profile_node(profile, node)->place);
        open[level] = (OpenNode){.node = node, .first = index, .part = part, .lowest = G_MAXUINT32};
        if (part)
            part->times_open++;
        node = profile_node(profile, node)->caller;
    }
    finder->depth = depth;
    open[depth].period += tally->period;
    open[depth].latency += tally_latency(tally);
    open[depth].lowest = MIN(open[depth].lowest, tally->number);
}

static RowTally find_tally_rows(RowFinder *finder, const Tally *tally, u32 index)
{
    const Histogram *histogram = finder->search->histogram;
    const Profile *profile = finder->profile;
    const u16 event = tally->context->event;
    RowTally found = {
        .weight = tally_weight(tally), .number = tally->number, .stack = tally->stack};
    if (finder->query->options.graph.is_of_latency)
        found.weight.period = tally_latency(tally);
    found.is_selected = histogram->table_of[event] && query_selects(finder->query, profile, tally);
    close_others(finder, tally, index);
    if (!found.is_selected)
        return found;
    found.is_in_graphs = finder->query->has_graphs && tally->stack && !histogram->member_of[event];
    if (finder->query->has_children)
        open_stack(finder, tally, index);
    if (!finder->search->is_shown[tally->place])
        return found;
    RowPart *own =
        tally->named_access || finder->query->profile.needs & NEEDS_BRANCH
            ? part_for_input(finder, histogram_field_input(histogram, tally, tally->place,
                                                           tally_target(profile, tally)))
            : part_for_place(finder, tally, tally->place);
    own->first_seen = MIN(own->first_seen, (u64)tally->number << 32);
    found.own = own->row;
    found.has_own_as_caller = own->times_open;
    return found;
}

static void find_rows(void *context, size_t first, size_t end, unsigned worker)
{
    RowSearch *search = context;
    RowFinder *finder = search->finders[worker] = search->finders[worker] ?: finder_new(search);
    for (u32 index = (u32)first; index < end; index++)
        search->histogram->tallies[index] =
            find_tally_rows(finder, finder->profile->tallies_by_stack->pdata[index], index);
    close_others(finder, NULL, (u32)end);
}

static void finish_row(const Histogram *histogram, Row *row)
{
    const Profile *profile = histogram->profile;
    const Tally *tally = profile->tallies->pdata[row->first_seen >> 32];
    const u32 node = order_in_stack(histogram->query, (u32)row->first_seen);
    const u32 place = node ? profile_node(profile, node)->place : tally->place;
    row->input =
        histogram_field_input(histogram, tally, place, node ? place : tally_target(profile, tally));
    row->has_graph = row->calls;
}

void histogram_find_rows(Histogram *histogram)
{
    const Profile *profile = histogram->profile;
    Pool *pool = profile->session->pool;
    g_autofree bool *is_shown = g_new(bool, profile->places->len);
    for (u32 place = 0; place < profile->places->len; place++)
        is_shown[place] = query_shows_place(histogram->query, profile_place(profile, place));
    g_autofree RowFinder **finders = g_new0(RowFinder *, pool_size(pool));
    RowSearch search = {.histogram = histogram,
                        .is_shown = is_shown,
                        .rows = shared_table_new(MAX(profile->places->len, profile->tallies->len)),
                        .finders = finders};
    histogram->tallies = g_new(RowTally, profile->tallies->len);
    pool_run_ranges(pool, find_rows, &search, profile->tallies->len, TALLIES_PER_TASK);
    pool_run(pool, write_parts, &search, pool_size(pool));
    shared_table_clear(&search.rows);

    g_autoptr(GArray) rows = ARRAY_OF(KeyedPointer);
    for (unsigned i = 0; i < pool_size(pool); i++) {
        if (!finders[i])
            continue;
        array_move(rows, finders[i]->added);
        arena_adopt(&histogram->arena, &finders[i]->arena);
        finder_free(finders[i]);
    }
    FOR_EACH(KeyedPointer, each, rows) {
        finish_row(histogram, each->item);
        each->key = ((Row *)each->item)->first_seen;
    }
    ARRAY_SORT_BY(KeyedPointer, key, rows);
    FOR_EACH(KeyedPointer, each, rows)
        g_ptr_array_add(histogram->all_rows, each->item);
}
