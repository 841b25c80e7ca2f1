#include "commands/diff/time_changes.h"

#include "commands/diff/change_ranks.h"
#include "commands/diff/wall_times.h"
#include "profile/collect/own_frames.h"
#include "profile/waits/activity.h"

/* An estimated clock rate is trusted only between these, in cycles per nanosecond. */
#define SLOWEST_CLOCK 0.2
#define FASTEST_CLOCK 7.0
/* The most that the mean square of steady periods exceeds the square of their mean by. */
#define STEADY_PERIODS 1.1

/* Finds the rows of one recording's samples and stacks. */
typedef struct {
    Comparison *comparison;
    const ComparedEvent *compared;
    size_t recording;
    struct CallerRow {
        const SampleContext *context;
        ComparedRow *row;
    } * callers; /* by place, so that a key is written once for each context */

    /* The tally that is being visited. */
    const Tally *tally;
    const Row *source;
    WaitKind wait;
    bool is_runnable, is_dependent; /* only in the wall-clock table */
} TallyWalk;

typedef void TallyVisitor(const TallyWalk *walk, ComparedRow *sampled);

static void walk_tallies(Comparison *comparison, const ComparedEvent *compared, size_t recording,
                         TallyVisitor *visit)
{
    const Histogram *histogram = comparison->histograms[recording];
    const Profile *profile = histogram->profile;
    g_autoptr(GHashTable) sampled_rows = g_hash_table_new(NULL, NULL);
    g_autofree struct CallerRow *callers = g_new0(struct CallerRow, profile->places->len);
    TallyWalk walk = {
        .comparison = comparison, .compared = compared, .recording = recording, .callers = callers};
    for (guint i = 0; i < profile->tallies_by_stack->len; i++) {
        walk.tally = profile->tallies_by_stack->pdata[i];
        walk.source = histogram->tallies[i].own;
        if (!walk.source ||
            histogram->table_of[walk.tally->context->event] != compared->tables[recording])
            continue;
        walk.wait = event_wait_kind(profile_event(profile, walk.tally));
        walk.is_runnable = compared->wall && walk.wait == WAIT_FOR_CPU;
        if (walk.is_runnable && comparison->options.omits_runnable)
            continue;
        walk.is_dependent =
            compared->wall && tally_activity(profile, walk.tally) == ACTIVITY_DEPENDENT;
        ComparedRow *sampled = g_hash_table_lookup(sampled_rows, walk.source);
        if (!sampled) {
            sampled = comparison_row(comparison, compared, recording, &walk.source->input);
            g_hash_table_insert(sampled_rows, (void *)walk.source, sampled);
        }
        visit(&walk, sampled);
    }
}

static const Profile *walked_profile(const TallyWalk *walk)
{
    return walk->comparison->histograms[walk->recording]->profile;
}

static u32 walked_stack(const TallyWalk *walk)
{
    return walk->compared->has_stacks ? walk->tally->stack : NO_STACK;
}

/* NULL for a mark that stands for missing frames. */
static ComparedRow *caller_row(const TallyWalk *walk, const PlaceNode *node)
{
    struct CallerRow *known = &walk->callers[node->place];
    if (known->context == walk->tally->context)
        return known->row;
    FieldInput input = walk->source->input;
    input.place = input.target = profile_place(walked_profile(walk), node->place);
    const bool is_mark = input.place->frame.binary == CUT_MARK || frame_is_gap(input.place->frame);
    known->context = walk->tally->context;
    known->row =
        is_mark ? NULL : comparison_row(walk->comparison, walk->compared, walk->recording, &input);
    return known->row;
}

static void change_add(Change *change, const TallyWalk *walk)
{
    amount_add(&change->amount, walk->tally, walk->wait);
    if (walk->is_runnable)
        change->runnable += walk->tally->period;
    else if (!walk->is_dependent)
        amount_add(&change->direct, walk->tally, walk->wait);
}

/* A recursive stack counts once. */
static void add_inclusive(const TallyWalk *walk, ComparedRow *row)
{
    if (row->last_tally == walk->tally)
        return;
    row->last_tally = walk->tally;
    change_add(&row->of[walk->recording].inclusive, walk);
}

/* A sleep always ends in the same few library functions, so it is of the user's code that asked for
 * it. Returns the row whose own time the tally is, and the stack from there outwards. */
static ComparedRow *owning_row(const TallyWalk *walk, ComparedRow *sampled, u32 *stack)
{
    const Profile *profile = walked_profile(walk);
    *stack = walked_stack(walk);
    if (walk->wait != WAIT_ASLEEP || !*stack)
        return sampled;
    const u32 place = profile_place_number(profile, stack_own_place(profile, *stack));
    while (profile_node(profile, *stack)->place != place)
        *stack = profile_node(profile, *stack)->caller;
    return caller_row(walk, profile_node(profile, *stack)) ?: sampled;
}

static void add_amounts(const TallyWalk *walk, ComparedRow *sampled)
{
    change_add(&walk->compared->totals[walk->recording], walk);
    change_add(&sampled->of[walk->recording].self, walk);
    change_add(&owning_row(walk, sampled, &(u32){0})->of[walk->recording].own, walk);
    add_inclusive(walk, sampled);
    FOR_EACH_IN_STACK(node, walked_profile(walk), walked_stack(walk)) {
        ComparedRow *row = caller_row(walk, node);
        if (!row)
            continue;
        add_inclusive(walk, row);
        row->depth = MAX(row->depth, node->depth);
    }
}

/* Inlined code is part of its function, as it is in self time. */
static bool can_have_self_time(const Place *place)
{
    return place->scope.symbol == location_sampled_function(place->location) ||
           !(place->scope.symbol && place->scope.symbol->is_inlined);
}

/* Charges a tally to the innermost row of its stack that changed. So a caller is charged with
 * callees that changed too little to be told from noise one by one, and with no others. */
static void charge_innermost_change(const TallyWalk *walk, ComparedRow *sampled)
{
    const size_t order = walk->comparison->options.order;
    u32 stack;
    ComparedRow *owner = owning_row(walk, sampled, &stack);
    ComparedRow *charged = owner->of[order].own.is_significant ? owner : NULL;
    FOR_EACH_IN_STACK(node, walked_profile(walk), charged ? NO_STACK : stack) {
        ComparedRow *row = caller_row(walk, node);
        if (row && row->of[order].inclusive.is_significant &&
            can_have_self_time(profile_place(walked_profile(walk), node->place))) {
            charged = row;
            break;
        }
    }
    if (charged)
        change_add(&charged->of[walk->recording].charged, walk);
}

/* Returns the number of tests. */
static size_t judge_rows(const ComparedEvent *compared, size_t recording)
{
    const GPtrArray *rows = intern_values(compared->rows_by_key);
    size_t tests = 0;
    FOR_EACH_POINTER(ComparedRow, row, rows)
        tests +=
            amounts_allow_test(&row->of[0].inclusive.amount, &row->of[recording].inclusive.amount);
    change_judge(&compared->totals[0], &compared->totals[recording], 1);
    FOR_EACH_POINTER(ComparedRow, row, rows) {
        RowValue *after = &row->of[recording];
        change_judge(&row->of[0].self, &after->self, tests);
        change_judge(&row->of[0].inclusive, &after->inclusive, tests);
        change_judge(&row->of[0].own, &after->own, tests);
        after->is_significant = after->self.is_significant;
    }
    return tests;
}

static void find_changes(Comparison *comparison, ComparedEvent *compared)
{
    const size_t order = comparison->options.order;
    size_t tests = 0;
    compared->totals = arena_new(&comparison->arena, Change, comparison->count);
    if (comparison->histograms[0]->query->clock)
        compared->wall = wall_times_find(comparison);
    for (size_t i = 0; i < comparison->count; i++)
        if (compared->tables[i])
            walk_tallies(comparison, compared, i, add_amounts);
    for (size_t i = 1; i < comparison->count; i++) {
        const size_t made = compared->tables[i] ? judge_rows(compared, i) : 0;
        tests = i == order ? made : tests;
    }
    if (order && compared->tables[order]) {
        walk_tallies(comparison, compared, 0, charge_innermost_change);
        walk_tallies(comparison, compared, order, charge_innermost_change);
    }
    change_ranks_set(compared, order, tests);
    comparison_sort_rows(comparison, compared);
}

void time_changes_find(Comparison *comparison)
{
    FOR_EACH(ComparedEvent, compared, comparison->events)
        find_changes(comparison, compared);
}

/* The kernel adjusts the period of cycles until samples come at the frequency that was asked for.
 * Once it has settled, a period is the cycles of one interval. */
static double clock_rate(const HistogramTable *table)
{
    const Event *event = table_event(table);
    const u64 interval = event_interval(event);
    if (event->attr.type != PERF_TYPE_HARDWARE ||
        config_without_pmu(&event->attr) != PERF_COUNT_HW_CPU_CYCLES || !interval || !table->period)
        return 0;
    const double mean = (double)table->period / (double)table->samples;
    const double rate = mean / (double)interval;
    const bool is_steady = table->squares / (double)table->samples < STEADY_PERIODS * mean * mean;
    return is_steady && rate > SLOWEST_CLOCK && rate < FASTEST_CLOCK ? rate : 0;
}

double time_per_period(const Comparison *comparison, const ComparedEvent *compared)
{
    if (table_is_of_time(compared->tables[0]))
        return 1;
    double cycles = 0, time = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        const HistogramTable *table = compared->tables[i];
        if (!table)
            continue;
        const double rate = clock_rate(table);
        if (rate == 0)
            return 0;
        cycles += (double)table->period;
        time += (double)table->period / rate;
    }
    return time / cycles;
}
