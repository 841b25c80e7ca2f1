/*
 * A thread is busy if a fair part of its life goes to running, or to waiting for a CPU, a lock or
 * the disk. One that is not busy still matters if a thread that matters waited long for it. The
 * rest are idle.
 */
#include "profile/waits/idle_threads.h"

#include "base/intern.h"
#include "base/text.h"
#include "profile/waits/activity.h"

#define BUSY_PERCENT 1.0
#define STARVED_PERCENT 20.0 /* on a busy machine, even an idle thread waits for a CPU to start */
#define AWAITED_PERCENT 5.0  /* of the waiting thread's life */
enum { NAMES_SHOWN = 3 };

typedef struct {
    const ThreadLife *life;
    u64 total, busy, runnable, unexplained;
    GHashTable *awaited; /* by waker: the time that it waited for that thread */
    bool matters;
} ThreadTimes;

static ThreadTimes *times_of(InternTable *threads, const ThreadLife *life)
{
    ThreadTimes *times = intern(threads, (const void *)&life, sizeof life);
    times->life = life;
    return times;
}

static void add_tally(InternTable *threads, const Profile *profile, const Tally *tally)
{
    ThreadTimes *times = times_of(threads, tally->context->life);
    const SleepContext *sleep = profile_sleep(profile, tally);
    const Activity activity = tally_activity(profile, tally);
    times->total += tally->period;
    if (activity_is_busy(activity))
        *(activity == ACTIVITY_RUNNABLE ? &times->runnable : &times->busy) += tally->period;
    /* Without wake-ups, a thread that sleeps or fetches may be what another waits for. */
    if (sleep && sleep->waker_kind == WAKER_UNKNOWN &&
        (activity == ACTIVITY_SLEEP || activity == ACTIVITY_NETWORK || !tally->frame.binary))
        times->unexplained += tally->period;
    if (!sleep || !sleep->waker)
        return;
    times->awaited = times->awaited ?: g_hash_table_new_full(NULL, NULL, NULL, g_free);
    u64 *time = g_hash_table_lookup(times->awaited, sleep->waker);
    if (!time)
        g_hash_table_insert(times->awaited, (void *)sleep->waker, time = g_new0(u64, 1));
    *time += tally->period;
}

/* A command's first thread, which no record tells the creator of, matters whatever it does. */
static bool matters_by_itself(const ThreadTimes *times)
{
    const ThreadLife *life = times->life;
    return percent_of(times->busy, times->total) >= BUSY_PERCENT ||
           percent_of(times->runnable, times->total) >= STARVED_PERCENT ||
           times->unexplained > times->total / 2 || (!life->creator && life->pid == life->tid);
}

static void add_awaited(InternTable *threads, const ThreadTimes *waiter, GPtrArray *mattering)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, waiter->awaited);
    for (void *waker, *time; g_hash_table_iter_next(&iterator, &waker, &time);) {
        ThreadTimes *times = intern_find(threads, (const void *)&waker, sizeof waker);
        if (times && !times->matters &&
            percent_of(*(u64 *)time, waiter->total) >= AWAITED_PERCENT) {
            times->matters = true;
            g_ptr_array_add(mattering, times);
        }
    }
}

GHashTable *idle_threads_find(const Profile *profile)
{
    g_autoptr(InternTable) threads = intern_table_new(sizeof(ThreadTimes));
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        const Event *event = profile_event(profile, tally);
        if (tally->context->life && (event_wait_kind(event) || attr_is_clock(&event->attr)))
            add_tally(threads, profile, tally);
    }
    g_autoptr(GPtrArray) mattering = g_ptr_array_new();
    FOR_EACH_POINTER(ThreadTimes, times, intern_values(threads))
        if ((times->matters = matters_by_itself(times)))
            g_ptr_array_add(mattering, times);
    for (guint i = 0; i < mattering->len; i++)
        if (((ThreadTimes *)mattering->pdata[i])->awaited)
            add_awaited(threads, mattering->pdata[i], mattering);

    /* If every thread only waits, that is the answer. */
    GHashTable *idle = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(ThreadTimes, times, intern_values(threads)) {
        if (!times->matters && mattering->len)
            g_hash_table_add(idle, (void *)times->life);
        g_clear_pointer(&times->awaited, g_hash_table_unref);
    }
    return idle;
}

typedef struct {
    const char *name;
    u32 count;
} ThreadGroup;

static int compare_groups(const void *left, const void *right)
{
    const ThreadGroup *a = *(ThreadGroup *const *)left, *b = *(ThreadGroup *const *)right;
    return COMPARE(b->count, a->count) ?: strcmp(a->name, b->name);
}

void idle_threads_write(GHashTable *idle, GString *out)
{
    g_autoptr(InternTable) by_name = intern_table_new(sizeof(ThreadGroup));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, idle);
    for (const ThreadLife *life; g_hash_table_iter_next(&iterator, (void **)&life, NULL);) {
        /* A pool numbers its threads. */
        const char *name = life->comm ?: "[unknown]";
        size_t size = strlen(name);
        while (size > 1 && strchr(G_CSET_DIGITS "-_#/: ", name[size - 1]))
            size--;
        ThreadGroup *group = intern(by_name, name, size);
        *group = (ThreadGroup){.name = (const char *)intern_key(by_name, group).data,
                               .count = group->count + 1};
    }
    GPtrArray *groups = intern_values(by_name);
    g_ptr_array_sort(groups, compare_groups);
    const guint count = g_hash_table_size(idle);
    g_string_append_printf(out, "%u idle thread%s (", count, plural(count));
    for (guint i = 0; i < MIN(groups->len, NAMES_SHOWN); i++) {
        const ThreadGroup *group = groups->pdata[i];
        text_add(out, i ? ", " : "");
        if (groups->len > 1 && group->count > 1)
            g_string_append_printf(out, "%u ", group->count);
        text_add(out, group->name);
    }
    text_add(out, groups->len > NAMES_SHOWN ? ", ...)" : ")");
}
