#include "commands/diff/thread_times.h"

/* An idle thread spends this much of its time asleep at one stack, and runs for no more than this.
 */
#define IDLE_SLEEP_PERCENT 90.0
#define IDLE_RUNNING_PERCENT 1.0

typedef struct {
    u64 all, running;
} ThreadTime;

static ThreadTime *thread_of(InternTable *threads, const Tally *tally)
{
    return intern(threads, &tally->context->tid, sizeof tally->context->tid);
}

static InternTable *sum_by_thread(const Profile *profile, const HistogramTable *table)
{
    InternTable *threads = intern_table_new(sizeof(ThreadTime));
    FOR_EACH_POINTER(Tally, tally, table->tallies) {
        ThreadTime *thread = thread_of(threads, tally);
        thread->all += tally->period;
        thread->running += event_wait_kind(profile_event(profile, tally)) ? 0 : tally->period;
    }
    return threads;
}

bool *idle_sleeps_find(const Profile *profile, const HistogramTable *table)
{
    bool *is_idle = g_new0(bool, profile->tallies->len);
    g_autoptr(InternTable) threads = sum_by_thread(profile, table);
    FOR_EACH_POINTER(Tally, tally, table->tallies) {
        const ThreadTime *thread = thread_of(threads, tally);
        /* What a main thread waits for, the process waits for. */
        is_idle[tally->number] = tally->context->tid != tally->context->pid &&
                                 event_wait_kind(profile_event(profile, tally)) == WAIT_ASLEEP &&
                                 percent_of(tally->period, thread->all) >= IDLE_SLEEP_PERCENT &&
                                 percent_of(thread->running, thread->all) <= IDLE_RUNNING_PERCENT;
    }
    return is_idle;
}

WallTimes wall_times_of(const Profile *profile, const HistogramTable *table)
{
    WallTimes times = {0};
    FOR_EACH_POINTER(Tally, tally, table->tallies)
        times.by_state[event_wait_kind(profile_event(profile, tally))] += tally->period;
    g_autoptr(InternTable) threads = sum_by_thread(profile, table);
    FOR_EACH_POINTER(ThreadTime, thread, intern_values(threads))
        times.longest_thread = MAX(times.longest_thread, thread->all);
    return times;
}
