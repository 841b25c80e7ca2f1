#include "commands/diff/thread_times.h"

WallTimes wall_times_of(const Profile *profile, const HistogramTable *table)
{
    WallTimes times = {0};
    g_autoptr(InternTable) threads = intern_table_new(sizeof(u64));
    FOR_EACH_POINTER(Tally, tally, table->tallies) {
        u64 *of_thread = intern(threads, &tally->context->tid, sizeof tally->context->tid);
        *of_thread += tally->period;
        times.longest_thread = MAX(times.longest_thread, *of_thread);
        times.by_state[event_wait_kind(profile_event(profile, tally))] += tally->period;
    }
    return times;
}
