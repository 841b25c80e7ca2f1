#include "commands/diff/change_ranks.h"

#include "fields/own_code.h"

#include <math.h>

static double growth(const Change *before, const Change *after)
{
    return (double)change_period(after) - (double)change_period(before);
}

static double larger(const Change *a, const Change *b)
{
    return (double)MAX(change_period(a), change_period(b));
}

/* Which kind of time changed: TIER_CAUSE, TIER_DEPENDENT or TIER_RUNNABLE. */
static unsigned tier_of_change(const Change *before, const Change *after, size_t tests)
{
    const double all = growth(before, after);
    const double direct =
        (double)after->direct.weight.period - (double)before->direct.weight.period;
    const double runnable = (double)after->runnable - (double)before->runnable;
    if (direct / all > 0.5 || amounts_differ(&before->direct, &after->direct, tests))
        return TIER_CAUSE;
    return runnable / all > 0.5 ? TIER_RUNNABLE : TIER_DEPENDENT;
}

static double real_growth(const Change *before, const Change *after, size_t tests)
{
    return amounts_differ(&before->amount, &after->amount, tests) ? growth(before, after) : 0;
}

static unsigned tier_of_caller(const ComparedRow *row, size_t recording, size_t tests)
{
    switch (tier_of_change(&row->of[0].inclusive, &row->of[recording].inclusive, tests)) {
    case TIER_CAUSE:
        return place_owner(row->place) == OWNER_LIBRARY ? TIER_LIBRARY_CALLER : TIER_CALLER;
    case TIER_DEPENDENT:
        return TIER_DEPENDENT_CALLER;
    default:
        return TIER_RUNNABLE;
    }
}

static void rank_row(ComparedRow *row, size_t recording, size_t tests)
{
    const RowValue *before = &row->of[0];
    RowValue *after = &row->of[recording];
    const double own = real_growth(&before->own, &after->own, tests);
    const double charged = real_growth(&before->charged, &after->charged, tests);
    const bool starts_up = place_owner(row->place) == OWNER_STARTUP;
    if (own != 0 || (charged != 0 && !starts_up)) {
        const bool has_callees = fabs(charged) > fabs(own);
        row->tier = has_callees ? tier_of_change(&before->charged, &after->charged, tests)
                                : tier_of_change(&before->own, &after->own, tests);
        after->explained = row->tier == TIER_RUNNABLE ? 0 : has_callees ? charged : own;
        row->rank = MAX(fabs(charged), fabs(own));
    } else if (after->inclusive.is_significant && !starts_up) {
        /* A caller changes by as much time as its callee, but by a smaller percentage. */
        const double change = growth(&before->inclusive, &after->inclusive);
        row->tier = tier_of_caller(row, recording, tests);
        row->rank = change * change / larger(&before->inclusive, &after->inclusive);
    } else {
        row->tier = starts_up ? TIER_START_UP : TIER_UNCHANGED;
        row->rank = larger(&before->self, &after->self);
    }
}

/* A thread that waits longer for a CPU holds up those that wait for it. If that outweighs all the
 * causes, it explains each dependent wait whose change is not much larger. */
static void fold_waits_for_runnable(const ComparedEvent *compared, size_t recording)
{
    const GPtrArray *rows = intern_values(compared->rows_by_key);
    const double runnable =
        growth(&compared->wall[0].runnable, &compared->wall[recording].runnable);
    double causes = 0;
    FOR_EACH_POINTER(ComparedRow, row, rows)
        causes += row->tier == TIER_CAUSE ? row->rank : 0;
    if (causes >= fabs(runnable))
        return;
    FOR_EACH_POINTER(ComparedRow, row, rows) {
        RowValue *after = &row->of[recording];
        if (row->tier == TIER_DEPENDENT && runnable / after->explained > 0.5) {
            row->tier = TIER_RUNNABLE;
            after->explained = 0;
        }
    }
}

void change_ranks_set(const ComparedEvent *compared, size_t recording, size_t tests)
{
    FOR_EACH_POINTER(ComparedRow, row, intern_values(compared->rows_by_key)) {
        if (recording)
            rank_row(row, recording, tests);
        else
            row->rank = (double)change_period(&row->of[0].self);
    }
    if (compared->wall)
        fold_waits_for_runnable(compared, recording);
}
