#include "commands/diff/wall_times.h"

#define LEAST_RUNNABLE_PERCENT 2.0 /* of the elapsed time */

/* An idle thread's life is part of the elapsed time, and its running is part of the CPU time.
 * Returns the time of the longest thread. */
static u64 add_tallies(WallTimes *times, const Histogram *histogram)
{
    const Profile *profile = histogram->profile;
    Query with_idle = *histogram->query;
    with_idle.options.hides_idle = false;
    g_autoptr(InternTable) threads = intern_table_new(sizeof(u64));
    u64 longest = 0;
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        if (!histogram->table_of[tally->context->event] ||
            !query_selects(&with_idle, profile, tally))
            continue;
        u64 *of_thread = intern(threads, &tally->context->tid, sizeof tally->context->tid);
        *of_thread += tally->period;
        longest = MAX(longest, *of_thread);
        const WaitKind wait = event_wait_kind(profile_event(profile, tally));
        if (wait && query_hides_as_idle(histogram->query, profile, tally))
            continue;
        if (wait == WAIT_ASLEEP)
            times->sleeping += tally->period;
        else
            amount_add(wait ? &times->runnable.amount : &times->running.amount, tally, wait);
    }
    return longest;
}

/* 0 if it is unknown, or is not that of the samples that pass the filters. */
static u64 recorded_elapsed(const Histogram *histogram)
{
    u64 first, last;
    return !*histogram->query->profile.filter->words &&
                   header_sample_times(histogram->profile->session->header, &first, &last) && first
               ? time_between(first, last)
               : 0;
}

WallTimes *wall_times_find(Comparison *comparison)
{
    WallTimes *all = arena_new(&comparison->arena, WallTimes, comparison->count);
    bool knows_elapsed = true;
    for (size_t i = 0; i < comparison->count; i++)
        knows_elapsed &= recorded_elapsed(comparison->histograms[i]) > 0;
    for (size_t i = 0; i < comparison->count; i++) {
        const Histogram *histogram = comparison->histograms[i];
        WallTimes *times = &all[i];
        const u64 longest = add_tallies(times, histogram);
        times->is_of_longest_thread = !knows_elapsed;
        times->elapsed.amount =
            amount_of_duration(knows_elapsed ? recorded_elapsed(histogram) : longest);
        change_judge(&all->elapsed, &times->elapsed, 1);
        change_judge(&all->running, &times->running, 1);
    }
    return all;
}

/* These waits are measured, and no rerun is expected to repeat them, so only their size counts. */
bool wall_times_show_runnable(const WallTimes *before, const WallTimes *after)
{
    const u64 earlier = change_period(&before->runnable), later = change_period(&after->runnable);
    const u64 change = MAX(earlier, later) - MIN(earlier, later);
    const u64 shorter = MIN(change_period(&before->elapsed), change_period(&after->elapsed));
    return percent_of(change, shorter) >= LEAST_RUNNABLE_PERCENT;
}
