/*
 * The walk goes back in time. It stays with a thread while that runs or waits by itself, moves to
 * the waker at a sleep that another thread ended, and to the creator at a thread's birth.
 *
 * A thread that seldom waits for others is not held up by their whole past. So there the waker
 * explains only the one wait, and the walk then returns to the thread.
 */
#include "profile/waits/critical_path.h"

/* A thread depends on others if it waited for them this much of the last tenth of the path. */
#define DEPENDENT_PERCENT 10.0
enum { RECENT_PART = 10, DEEPEST_RETURN = 64, MOST_MOVES = 64 };

/* A main thread may end just before the rest of its process does. */
#define EXIT_SLACK (50 * NS_PER_MS)

typedef struct {
    u64 start, end;
    u64 dependent_before; /* the sum of the earlier waits that threads ended */
    const Tally *tally;
} TimedWait;

typedef struct {
    GArray *waits;   /* TimedWait, in order */
    GArray *samples; /* TimedSample: those on a CPU, in order */
} WaitHistory;

typedef struct {
    const Profile *profile;
    CriticalPath *path;
    InternTable *histories; /* by pid and tid */
} PathWalk;

static const WaitHistory *history_of(const PathWalk *walk, const ThreadLife *thread)
{
    const i32 ids[] = {thread->pid, thread->tid};
    return intern_find(walk->histories, ids, sizeof ids);
}

static const ThreadLife *waker_of(const PathWalk *walk, const TimedWait *wait)
{
    const SleepContext *sleep = profile_sleep(walk->profile, wait->tally);
    const Activity activity = tally_activity(walk->profile, wait->tally);
    const bool is_for_thread = activity == ACTIVITY_DEPENDENT || activity == ACTIVITY_LOCK;
    return sleep && sleep->waker && is_for_thread && history_of(walk, sleep->waker) ? sleep->waker
                                                                                    : NULL;
}

static void add_histories(const PathWalk *walk, const GPtrArray *timelines)
{
    FOR_EACH_POINTER(ThreadTimeline, timeline, timelines) {
        const i32 ids[] = {timeline->pid, timeline->tid};
        *(WaitHistory *)intern(walk->histories, ids, sizeof ids) =
            (WaitHistory){.waits = ARRAY_OF(TimedWait), .samples = ARRAY_OF(TimedSample)};
    }
    FOR_EACH_POINTER(ThreadTimeline, timeline, timelines) {
        const WaitHistory *history =
            history_of(walk, &(ThreadLife){.pid = timeline->pid, .tid = timeline->tid});
        u64 dependent = 0, last_end = 0;
        FOR_EACH(TimedSample, sample, timeline->samples) {
            const TimedWait wait = {.start = MAX(timed_sample_start(sample), last_end),
                                    .end = sample->time,
                                    .dependent_before = dependent,
                                    .tally = sample->stack->tally};
            if (!sample->stack->state) {
                g_array_append_val(history->samples, *sample);
            } else if (wait.start < wait.end) {
                g_array_append_val(history->waits, wait);
                dependent += waker_of(walk, &wait) ? wait.end - wait.start : 0;
                last_end = wait.end;
            }
        }
    }
}

/* The last wait that starts before `time`, or NULL. */
static const TimedWait *wait_before(const WaitHistory *history, u64 time)
{
    const TimedWait *waits = (const TimedWait *)history->waits->data;
    const size_t count = UPPER_BOUND(TimedWait, start, waits, history->waits->len, time - 1);
    return count && time ? &waits[count - 1] : NULL;
}

/* `thread` may be NULL. */
static CriticalStep *step_of(CriticalPath *path, const Execution *execution,
                             const ThreadLife *thread)
{
    thread = thread && thread != thread->process ? thread : NULL;
    const void *key[] = {execution, thread ? thread->comm ?: "" : NULL};
    CriticalStep *step = intern(path->steps_by_name, key, sizeof key);
    if (!step->execution)
        *step = (CriticalStep){.execution = execution,
                               .thread = thread,
                               .start = UINT64_MAX,
                               .tallies = g_ptr_array_new()};
    return step;
}

static void add_time(const PathWalk *walk, const ThreadLife *thread, Activity activity, u64 start,
                     u64 end)
{
    walk->path->by_activity[activity] += end - start;
    for (u64 since; start < end; end = since) {
        const Execution *execution = thread_execution_at(thread, end - 1);
        CriticalStep *step = step_of(walk->path, execution, thread);
        since = CLAMP(execution->since, start, end - 1);
        step->own += end - since;
        step->running += activity == ACTIVITY_RUNNING ? end - since : 0;
        step->start = MIN(step->start, since);
    }
}

static void add_tally(const PathWalk *walk, const ThreadLife *thread, const Tally *tally,
                      u64 period)
{
    const Execution *execution = tally->context->execution ?: thread->process->execution;
    if (!walk->path->on_path[tally->number])
        g_ptr_array_add(step_of(walk->path, execution, thread)->tallies, (void *)tally);
    walk->path->on_path[tally->number] += period;
}

static void add_running(const PathWalk *walk, const ThreadLife *thread, u64 start, u64 end)
{
    const GArray *samples = history_of(walk, thread)->samples;
    const TimedSample *all = (const TimedSample *)samples->data;
    for (size_t i = UPPER_BOUND(TimedSample, time, all, samples->len, start);
         i < samples->len && all[i].time <= end; i++)
        add_tally(walk, thread, all[i].stack->tally, all[i].period);
    add_time(walk, thread, ACTIVITY_RUNNING, start, end);
}

static void add_wait(const PathWalk *walk, const ThreadLife *thread, const Tally *tally, u64 start,
                     u64 end)
{
    const SleepContext *sleep = profile_sleep(walk->profile, tally);
    const Activity activity = tally_activity(walk->profile, tally);
    if (activity == ACTIVITY_DEPENDENT ||
        ((activity == ACTIVITY_LOCK || activity == ACTIVITY_OTHER) &&
         sleep->waker_kind == WAKER_UNKNOWN))
        walk->path->unexplained += end - start;
    add_tally(walk, thread, tally, end - start);
    add_time(walk, thread, activity, start, end);
}

/* A thread that sleeps in a loop, until a flag in memory tells it to stop, was not late. */
static bool may_be_polling(const PathWalk *walk, const ThreadLife *waker, u64 time)
{
    const WaitHistory *history = history_of(walk, waker);
    const TimedWait *wait = wait_before(history, time);
    if (wait && wait != (const TimedWait *)history->waits->data &&
        tally_activity(walk->profile, wait->tally) == ACTIVITY_RUNNABLE)
        wait--;
    return wait && tally_activity(walk->profile, wait->tally) == ACTIVITY_SLEEP;
}

static bool depends_on(const PathWalk *walk, const ThreadLife *thread, const TimedWait *wait,
                       const ThreadLife *waker)
{
    if (waker->process == thread->process && may_be_polling(walk, waker, wait->end))
        return false;
    const u64 window = (walk->path->end - walk->path->start) / RECENT_PART;
    const TimedWait *first = wait_before(history_of(walk, thread), time_between(window, wait->end));
    const u64 since_first =
        wait->dependent_before + (wait->end - wait->start) - (first ? first->dependent_before : 0);
    return percent_of(since_first, window) >= DEPENDENT_PERCENT;
}

/* Explains the time from `since` to `time`, at which `thread` was running or about to. */
static void walk_back(const PathWalk *walk, const ThreadLife *thread, u64 since, u64 time,
                      unsigned depth)
{
    /* Two threads that both seem to wait for the other would hold the walk at one time for ever. */
    unsigned moves = 0;
    while (time > since) {
        const u64 born_at = MAX(thread->born_at, since);
        if (time <= born_at && thread->creator && history_of(walk, thread->creator)) {
            thread = thread->creator;
            continue;
        }
        if (time <= born_at)
            return add_time(walk, thread, ACTIVITY_OTHER, since, time);
        const TimedWait *wait = wait_before(history_of(walk, thread), time);
        if (!wait || wait->end < time) {
            const u64 start = MAX(wait ? wait->end : 0, born_at);
            add_running(walk, thread, start, time);
            time = start;
            moves = 0;
            continue;
        }
        const u64 start = MAX(wait->start, born_at);
        const ThreadLife *waker = moves < MOST_MOVES ? waker_of(walk, wait) : NULL;
        if (waker && depends_on(walk, thread, wait, waker)) {
            thread = waker;
            moves++;
            continue;
        }
        if (waker && depth < DEEPEST_RETURN)
            walk_back(walk, waker, start, time, depth + 1);
        else
            add_wait(walk, thread, wait->tally, start, time);
        time = start;
        moves = 0;
    }
}

/* The process that was started for the recording has no creator, and has executed a program. */
static const ThreadLife *find_end_of_command(const HistogramTable *table)
{
    const ThreadLife *last = NULL;
    FOR_EACH_POINTER(Tally, tally, table->tallies) {
        const ThreadLife *thread = tally->context->life;
        if (!thread || thread->process->born_at)
            continue;
        if (thread->process->creator || (last && last->process != thread->process))
            return NULL;
        if (!last || thread->exited_at > last->exited_at)
            last = thread;
    }
    if (!last || !last->process->exited_at)
        return last ? last->process : NULL;
    return last->exited_at < last->process->exited_at + EXIT_SLACK ? last->process : last;
}

static const ThreadLife *find_busiest(const WalkedTable *walked, i32 tid)
{
    const ThreadLife *busiest = NULL;
    u64 most = 0;
    FOR_EACH_POINTER(ThreadTimeline, timeline, walked->threads) {
        u64 running = 0;
        const ThreadLife *life = NULL;
        FOR_EACH(TimedSample, sample, timeline->samples) {
            running += sample->stack->state ? 0 : sample->period;
            life = sample->stack->tally->context->life ?: life;
        }
        if (life && (!tid || tid == timeline->tid) && (!busiest || running > most)) {
            busiest = life;
            most = running;
        }
    }
    return busiest;
}

/* Parents come first. */
static int compare_steps(const void *left, const void *right)
{
    const CriticalStep *a = *(CriticalStep *const *)left, *b = *(CriticalStep *const *)right;
    return COMPARE(a->execution->since, b->execution->since) ?: COMPARE(!b->thread, !a->thread);
}

/* What the recorded command ran before its exec is the recorder. */
static const Execution *starter_of(const Execution *execution)
{
    const Execution *earlier = execution->earlier;
    return earlier && earlier->since < execution->since &&
                   (earlier->since || earlier->process->creator)
               ? earlier
               : NULL;
}

/* A sample stands for a whole period, however short the stretch of the path that it fell in. */
static void scale_samples(const Profile *profile, const CriticalPath *path,
                          const CriticalStep *step)
{
    u64 sampled = 0;
    FOR_EACH_POINTER(Tally, tally, step->tallies)
        sampled +=
            tally_activity(profile, tally) == ACTIVITY_RUNNING ? path->on_path[tally->number] : 0;
    if (sampled <= step->running)
        return;
    FOR_EACH_POINTER(Tally, tally, step->tallies) {
        u64 *period = &path->on_path[tally->number];
        if (tally_activity(profile, tally) == ACTIVITY_RUNNING)
            *period = (u64)((double)*period * (double)step->running / (double)sampled);
    }
}

/* Adds the steps' ancestors, and sums each one's descendants. */
static void link_steps(CriticalPath *path)
{
    path->steps = intern_values(path->steps_by_name);
    for (guint i = 0; i < path->steps->len; i++) {
        CriticalStep *step = path->steps->pdata[i];
        const Execution *above = step->thread ? step->execution : starter_of(step->execution);
        step->parent = above ? step_of(path, above, NULL) : NULL;
    }
    g_ptr_array_sort(path->steps, compare_steps);
    FOR_EACH_POINTER(CriticalStep, step, path->steps)
        step->depth = step->parent ? step->parent->depth + 1 : 0;
    for (guint i = path->steps->len; i--;) {
        CriticalStep *step = path->steps->pdata[i];
        step->total += step->own;
        if (step->parent) {
            step->parent->total += step->total;
            step->parent->start = MIN(step->parent->start, step->start);
        }
    }
}

static void walk_from_end(const Profile *profile, const WalkedTable *walked, CriticalPath *path)
{
    g_autoptr(InternTable) histories = intern_table_new(sizeof(WaitHistory));
    const PathWalk walk = {.profile = profile, .path = path, .histories = histories};
    add_histories(&walk, walked->threads);
    if (history_of(&walk, path->last))
        walk_back(&walk, path->last, path->start, path->end, 0);
    FOR_EACH_POINTER(WaitHistory, history, intern_values(histories)) {
        g_array_unref(history->waits);
        g_array_unref(history->samples);
    }
}

CriticalPath *critical_path_new(const Histogram *histogram, i32 tid)
{
    const HistogramTable *table = histogram->tables->pdata[0];
    g_autoptr(SampleWalk) samples = sample_walk_new((TreeShape){0});
    const WalkedTable *walked = sample_walk_add(samples, histogram, table, WALK_TIMELINES);
    const ThreadLife *command = tid ? NULL : find_end_of_command(table);
    const ThreadLife *last = command ?: find_busiest(walked, tid);
    if (!last)
        return NULL;
    CriticalPath *path = g_new(CriticalPath, 1);
    *path =
        (CriticalPath){.last = last,
                       .is_of_command = command,
                       .start = samples->start,
                       .end = CLAMP(last->exited_at ?: samples->end, samples->start, samples->end),
                       .on_path = g_new0(u64, histogram->profile->tallies->len),
                       .steps_by_name = intern_table_new(sizeof(CriticalStep))};
    walk_from_end(histogram->profile, walked, path);
    link_steps(path);
    FOR_EACH_POINTER(CriticalStep, step, path->steps)
        scale_samples(histogram->profile, path, step);
    return path;
}

void critical_path_free(CriticalPath *path)
{
    FOR_EACH_POINTER(CriticalStep, step, path->steps)
        g_ptr_array_unref(step->tallies);
    intern_table_free(path->steps_by_name);
    g_free(path->on_path);
    g_free(path);
}
