#include "commands/diff/time_changes.h"

#include "commands/diff/thread_times.h"
#include "fields/own_code.h"

#include <math.h>

/* An estimated clock rate is trusted only between these, in cycles per nanosecond. */
#define SLOWEST_CLOCK 0.2
#define FASTEST_CLOCK 7.0
/* The most that the mean square of steady periods exceeds the square of their mean by. */
#define STEADY_PERIODS 1.1

#define SLIGHT_SHARE 0.05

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
    bool is_idle;
} TallyWalk;

typedef void TallyVisitor(const TallyWalk *walk, ComparedRow *own);

static void walk_tallies(Comparison *comparison, const ComparedEvent *compared, size_t recording,
                         TallyVisitor *visit)
{
    const Histogram *histogram = comparison->histograms[recording];
    const Profile *profile = histogram->profile;
    g_autoptr(GHashTable) own_rows = g_hash_table_new(NULL, NULL);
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
        walk.is_idle = walk.wait && profile->idle_threads &&
                       g_hash_table_contains(profile->idle_threads, walk.tally->context->life);
        ComparedRow *own = g_hash_table_lookup(own_rows, walk.source);
        if (!own) {
            own = comparison_row(comparison, compared, recording, &walk.source->input);
            g_hash_table_insert(own_rows, (void *)walk.source, own);
        }
        visit(&walk, own);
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

/* A recursive stack counts once. */
static void add_inclusive(const TallyWalk *walk, ComparedRow *row)
{
    if (row->last_tally == walk->tally)
        return;
    row->last_tally = walk->tally;
    RowValue *value = &row->of[walk->recording];
    amount_add(&value->inclusive.amount, walk->tally, walk->wait);
    value->idle += walk->is_idle ? walk->tally->period : 0;
}

static void add_amounts(const TallyWalk *walk, ComparedRow *own)
{
    amount_add(&walk->compared->totals[walk->recording].amount, walk->tally, walk->wait);
    amount_add(&own->of[walk->recording].self.amount, walk->tally, walk->wait);
    add_inclusive(walk, own);
    FOR_EACH_IN_STACK(node, walked_profile(walk), walked_stack(walk)) {
        ComparedRow *row = caller_row(walk, node);
        if (!row)
            continue;
        add_inclusive(walk, row);
        row->depth = MAX(row->depth, node->depth);
    }
}

/* Charges a tally to the innermost row of its stack that changed. So a caller is charged with
 * callees that changed too little to be told from noise one by one, and with no others. */
static void charge_innermost_change(const TallyWalk *walk, ComparedRow *own)
{
    const size_t order = walk->comparison->options.order;
    ComparedRow *charged = own->of[order].self.is_significant ? own : NULL;
    FOR_EACH_IN_STACK(node, walked_profile(walk), charged ? NO_STACK : walked_stack(walk)) {
        ComparedRow *row = caller_row(walk, node);
        const Place *place = profile_place(walked_profile(walk), node->place);
        /* Inlined code is part of its function, as it is in self time. */
        if (row && row->of[order].inclusive.is_significant &&
            place->scope.symbol == location_sampled_function(place->location)) {
            charged = row;
            break;
        }
    }
    if (charged)
        amount_add(&charged->of[walk->recording].charged, walk->tally, walk->wait);
}

static void judge(const Change *before, Change *after, size_t tests)
{
    const u64 old = before->amount.weight.period;
    after->percent = old ? percent_of(after->amount.weight.period, old) - 100 : NAN;
    after->is_significant = amounts_differ(&before->amount, &after->amount, tests);
}

/* Returns the number of tests. */
static size_t judge_rows(const ComparedEvent *compared, size_t recording)
{
    const GPtrArray *rows = intern_values(compared->rows_by_key);
    size_t tests = 0;
    FOR_EACH_POINTER(ComparedRow, row, rows)
        tests +=
            amounts_allow_test(&row->of[0].inclusive.amount, &row->of[recording].inclusive.amount);
    judge(&compared->totals[0], &compared->totals[recording], 1);
    FOR_EACH_POINTER(ComparedRow, row, rows) {
        RowValue *own = &row->of[recording];
        judge(&row->of[0].self, &own->self, tests);
        judge(&row->of[0].inclusive, &own->inclusive, tests);
        own->is_significant = own->self.is_significant;
    }
    return tests;
}

static double growth(const Amount *before, const Amount *after)
{
    return (double)after->weight.period - (double)before->weight.period;
}

static double larger(const Amount *a, const Amount *b)
{
    return (double)MAX(a->weight.period, b->weight.period);
}

/* Whether next to all of the row's time, and of its change, is that of idle threads. */
static bool is_idle(const RowValue *before, const RowValue *after)
{
    const double old = (double)(before->inclusive.amount.weight.period - before->idle),
                 new = (double)(after->inclusive.amount.weight.period - after->idle);
    const double idle_change = fabs((double)after->idle - (double)before->idle);
    return old + new < SLIGHT_SHARE *(double)(before->idle + after->idle) &&
           (!after->inclusive.is_significant || fabs(new - old) < SLIGHT_SHARE * idle_change);
}

static void rank_row(ComparedRow *row, size_t order, size_t tests)
{
    const RowValue *before = &row->of[0];
    RowValue *after = &row->of[order];
    const double self =
        after->self.is_significant ? growth(&before->self.amount, &after->self.amount) : 0;
    const double charged = amounts_differ(&before->charged, &after->charged, tests)
                               ? growth(&before->charged, &after->charged)
                               : 0;
    const bool starts_up = place_owner(row->place) == OWNER_STARTUP;
    if (is_idle(before, after)) {
        row->tier = starts_up ? TIER_START_UP : TIER_IDLE;
        row->rank = larger(&before->self.amount, &after->self.amount);
    } else if (self != 0 || (charged != 0 && !starts_up)) {
        row->tier = TIER_CAUSE;
        after->explained = fabs(charged) > fabs(self) ? charged : self;
        row->rank = fabs(after->explained);
    } else if (after->inclusive.is_significant && !starts_up) {
        /* A caller changes by as much time as its callee, but by a smaller percentage. */
        const double change = growth(&before->inclusive.amount, &after->inclusive.amount);
        row->tier = place_owner(row->place) == OWNER_LIBRARY ? TIER_LIBRARY_CALLER : TIER_CALLER;
        row->rank = change * change / larger(&before->inclusive.amount, &after->inclusive.amount);
    } else {
        row->tier = starts_up ? TIER_START_UP : TIER_UNCHANGED;
        row->rank = larger(&before->self.amount, &after->self.amount);
    }
}

/* When one thread runs for longer, each that waits for it sleeps for as much longer. So if running
 * accounts for most of the change in elapsed time, it goes before the sleeps. */
static void rank_sleeps_after_running(const Comparison *comparison, const ComparedEvent *compared,
                                      size_t order)
{
    const WallTimes before = wall_times_of(comparison->histograms[0]->profile, compared->tables[0]),
                    after = wall_times_of(comparison->histograms[order]->profile,
                                          compared->tables[order]);
    const double elapsed = (double)after.longest_thread - (double)before.longest_thread;
    const double running = (double)after.by_state[WAIT_NONE] - (double)before.by_state[WAIT_NONE];
    if (elapsed == 0 || running / elapsed <= 0.5)
        return;
    FOR_EACH_POINTER(ComparedRow, row, intern_values(compared->rows_by_key)) {
        const Amount *old = &row->of[0].inclusive.amount, *new = &row->of[order].inclusive.amount;
        if (row->tier == TIER_CAUSE &&
            old->sleeps + new->sleeps == old->weight.samples + new->weight.samples)
            row->tier = TIER_SLEEP;
    }
}

static void find_changes(Comparison *comparison, ComparedEvent *compared)
{
    const size_t order = comparison->options.order;
    size_t tests = 0;
    compared->totals = arena_new(&comparison->arena, Change, comparison->count);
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
    FOR_EACH_POINTER(ComparedRow, row, intern_values(compared->rows_by_key)) {
        if (order)
            rank_row(row, order, tests);
        else
            row->rank = (double)row->of[0].self.amount.weight.period;
    }
    if (order && compared->tables[order] && comparison->histograms[0]->query->clock)
        rank_sleeps_after_running(comparison, compared, order);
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
