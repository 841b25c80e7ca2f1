#include "commands/diff/regressions/regressions.h"

#include "base/text.h"
#include "symbols/function_identity.h"

/* A function with less than this share of the total is ignored. */
#define LEAST_PERCENT 2.0

typedef struct {
    Weight all; /* with callees */
    double squares;
    u64 own;
    u32 last_tally; /* the last tally added, plus one: a recursive stack counts once */
} Cost;

/* A function, a row or the whole. */
typedef struct {
    const Place *place; /* any place in the function */
    Cost costs[];       /* by recording */
} Item;

typedef struct {
    const Comparison *comparison;
    const ComparedEvent *compared;
    GrowthLimit limit;
    bool has_callees;
    InternTable *items; /* by name */
    Item *whole;
    u64 *cut; /* by recording: the period of the stacks that lack callers */
    GArray *regressions;
    Arena *arena;
} GateCheck;

static void add_cost(Cost *cost, const Tally *tally, bool is_own)
{
    if (cost->last_tally == tally->number + 1)
        return;
    cost->last_tally = tally->number + 1;
    weight_add(&cost->all, tally_weight(tally));
    cost->squares += tally->squares;
    cost->own += is_own ? tally->period : 0;
}

/* A function is one item whether it is inlined or not, since the next build may differ in that. */
static Item *function_at(const GateCheck *check, const Place *place)
{
    g_autofree char *name =
        g_strdup_printf("%s in %s", place->scope.symbol ? place_function_name(place) : "[unknown]",
                        place_binary_name(place));
    Item *item = intern(check->items, name, strlen(name));
    item->place = place;
    return item;
}

static void add_place(const GateCheck *check, size_t recording, Item **item_of, const Tally *tally,
                      u32 number, bool is_own)
{
    const Place *place = profile_place(check->comparison->histograms[recording]->profile, number);
    if (place->frame.binary == CUT_MARK || (!is_own && frame_is_gap(place->frame)))
        return;
    item_of[number] = item_of[number] ?: function_at(check, place);
    add_cost(&item_of[number]->costs[recording], tally, is_own);
}

static void add_functions(const GateCheck *check, size_t recording)
{
    const Profile *profile = check->comparison->histograms[recording]->profile;
    g_autofree Item **item_of = g_new0(Item *, profile->places->len);
    FOR_EACH_POINTER(Tally, tally, check->compared->tables[recording]->tallies) {
        /* The sample's own place is followed by those of the calls that are inlined there. */
        const u32 outermost = profile_outermost_place(profile, tally->place);
        const u32 innermost = MIN(tally->place + 1, outermost);
        for (u32 number = innermost; number <= outermost; number++)
            add_place(check, recording, item_of, tally, number, number == innermost);
        FOR_EACH_IN_STACK(node, profile, check->has_callees ? tally->stack : NO_STACK)
            add_place(check, recording, item_of, tally, node->place, false);
    }
}

static void add_rows(const GateCheck *check, size_t recording)
{
    const guint keys = check->comparison->histograms[0]->query->keys->len;
    g_autoptr(GString) name = g_string_new(NULL);
    FOR_EACH_POINTER(ComparedRow, row, intern_values(check->compared->rows_by_key)) {
        g_string_truncate(name, 0);
        for (guint key = 0; key < keys; key++)
            g_string_append_printf(name, key ? " %s" : "%s", row->cells[key]);
        const RowWeight weight = row->of[recording].weight;
        Cost *cost = &((Item *)intern(check->items, name->str, name->len))->costs[recording];
        weight_add(&cost->all, weight.part);
        cost->squares += weight.part_squares;
        cost->own += weight.part.period;
    }
}

static void add_recording(const GateCheck *check, size_t recording)
{
    FOR_EACH_POINTER(Tally, tally, check->compared->tables[recording]->tallies) {
        add_cost(&check->whole->costs[recording], tally, true);
        check->cut[recording] += tally->cut ? tally->period : 0;
    }
    bool is_by_function = false;
    FOR_EACH(Field, key, check->comparison->histograms[0]->query->keys)
        is_by_function |= key->write_identity != NULL;
    (is_by_function ? add_functions : add_rows)(check, recording);
}

static RowWeight weight_of(const GateCheck *check, const Item *item, size_t recording)
{
    const Cost *part = &item->costs[recording], *whole = &check->whole->costs[recording];
    return (RowWeight){.part = part->all,
                       .whole = whole->all,
                       .part_squares = part->squares,
                       .whole_squares = whole->squares};
}

/* Other work on the machine only ever adds time, so the fastest of several runs is the most
 * accurate. Returns `to` if none has the event. */
static size_t fastest(const GateCheck *check, const Item *item, size_t from, size_t to)
{
    size_t best = to;
    for (size_t i = from; i < to; i++)
        if (check->compared->tables[i] &&
            (best == to || item->costs[i].all.period < item->costs[best].all.period))
            best = i;
    return best;
}

static bool was_in_baseline(const GateCheck *check, const Place *place)
{
    if (!place || !place->scope.symbol)
        return false;
    FOR_EACH(Place, earlier, check->comparison->histograms[0]->profile->places)
        if (str_equal(place_binary_name(earlier), place_binary_name(place)))
            return binary_defines(earlier->location->binary, place->scope.symbol, NULL);
    return false;
}

static bool is_over(const GateCheck *check, double before, double after)
{
    return after > before * (1 + check->limit.percent / 100);
}

typedef enum { PASSES, INCONCLUSIVE, FAILS } Verdict;

static Verdict verdict_on_whole(const GateCheck *check, size_t old, size_t new)
{
    const RowWeight before = weight_of(check, check->whole, old),
                    after = weight_of(check, check->whole, new);
    if (!is_over(check, (double)before.part.period, (double)after.part.period))
        return PASSES;
    const NoiseTest test = {.purpose = NOISE_FOR_FAIL_WHOLE, .tests = 1};
    return differs_beyond_noise(before, after, test) ? FAILS : INCONCLUSIVE;
}

static Verdict verdict_on_part(const GateCheck *check, const Item *item, size_t old, size_t new,
                               size_t tests)
{
    const RowWeight before = weight_of(check, item, old), after = weight_of(check, item, new);
    const double increase = (double)after.part.period - (double)before.part.period;
    /* A caller can seem to grow just because more of the baseline's stacks were cut short. */
    const double regained =
        check->has_callees ? MAX((double)check->cut[old] - (double)check->cut[new], 0) : 0;
    const double certain = MAX((double)after.part.period - regained, (double)item->costs[new].own);
    if (row_weight_percent(after) < LEAST_PERCENT ||
        !is_over(check, (double)before.part.period, certain))
        return PASSES;
    /* A function that hardly ran before may be new, or may have taken over another's work. */
    if (row_weight_percent(before) < LEAST_PERCENT / 2 &&
        ((double)after.whole.period - (double)before.whole.period < increase / 2 ||
         !(before.part.samples || was_in_baseline(check, item->place))))
        return PASSES;
    /* A function that grew no faster than the rest is covered by the check of the total. But the
     * share of a function that is most of the total can hardly grow, so if the total passes, the
     * function's period alone decides. */
    const double gain = row_weight_percent(after) - row_weight_percent(before);
    const bool needs_gain =
        row_weight_percent(before) <= 50 || verdict_on_whole(check, old, new) == FAILS;
    if (needs_gain && gain <= 0)
        return PASSES;
    NoiseTest test = {.purpose = NOISE_FOR_FAIL_PART, .tests = tests};
    if (!differs_beyond_noise(before, after, test))
        return INCONCLUSIVE;
    test.is_of_shares = true;
    return !needs_gain || differs_beyond_noise(before, after, test) ? FAILS : INCONCLUSIVE;
}

static void check_item(const GateCheck *check, const Item *item, size_t from, size_t to,
                       size_t tests)
{
    const size_t old = fastest(check, item, 0, check->limit.baselines ?: 1),
                 new = fastest(check, item, from, to);
    if (new == to)
        return;
    const bool is_whole = item == check->whole;
    const Verdict verdict = is_whole ? verdict_on_whole(check, old, new)
                                     : verdict_on_part(check, item, old, new, tests);
    if (verdict == PASSES)
        return;
    const Cost *before = &item->costs[old], *after = &item->costs[new];
    const Bytes name = is_whole ? (Bytes){0} : intern_key(check->items, item);
    ARRAY_ADD(Regression, check->regressions, .compared = check->compared, .recording = new,
              .name =
                  is_whole ? NULL : arena_string(check->arena, (const char *)name.data, name.size),
              .has_callees = after->own < after->all.period, .before = before->all.period,
              .after = after->all.period, .self_increase = (i64)(after->own - before->own),
              .is_certain = verdict == FAILS);
}

/* Puts causes first: a caller grows by as much as its callee, but by a smaller percentage. */
static int compare_regressions(const void *left, const void *right)
{
    const Regression *a = left, *b = right;
    const double x = (double)a->after - (double)a->before, y = (double)b->after - (double)b->before;
    return COMPARE(y * y / (double)b->after, x * x / (double)a->after)
               ?: COMPARE(b->self_increase, a->self_increase);
}

static void check_runs(const GateCheck *check, size_t from, size_t to)
{
    size_t tests = 1;
    const size_t some = fastest(check, check->whole, from, to);
    FOR_EACH_POINTER(Item, item, intern_values(check->items))
        tests += some < to && row_weight_percent(weight_of(check, item, some)) >= LEAST_PERCENT;
    check_item(check, check->whole, from, to, tests);
    const guint first = check->regressions->len;
    FOR_EACH_POINTER(Item, item, intern_values(check->items))
        check_item(check, item, from, to, tests);
    if (check->regressions->len > first)
        qsort(&g_array_index(check->regressions, Regression, first),
              check->regressions->len - first, sizeof(Regression), compare_regressions);
}

GArray *regressions_find(const Comparison *comparison, GrowthLimit limit, Arena *arena)
{
    GArray *regressions = ARRAY_OF(Regression);
    const size_t count = comparison->count, size = sizeof(Item) + count * sizeof(Cost);
    FOR_EACH(ComparedEvent, compared, comparison->events) {
        if (!regressions_check_event(comparison, compared))
            continue;
        g_autoptr(InternTable) items = intern_table_new(size);
        const GateCheck check = {.comparison = comparison,
                                 .compared = compared,
                                 .limit = limit,
                                 .has_callees = compared->has_stacks,
                                 .items = items,
                                 .whole = arena_alloc(arena, size),
                                 .cut = arena_new(arena, u64, count),
                                 .regressions = regressions,
                                 .arena = arena};
        for (size_t i = 0; i < count; i++)
            if (compared->tables[i])
                add_recording(&check, i);
        if (limit.baselines)
            check_runs(&check, limit.baselines, count);
        for (size_t i = 1; !limit.baselines && i < count; i++)
            check_runs(&check, i, i + 1);
    }
    return regressions;
}
