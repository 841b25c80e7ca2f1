#include "record/off_cpu/wait_tracker.h"

#include "base/lock.h"
#include "kernel/clock.h"
#include "system/cgroup.h"
#include "system/process.h"

/* A thread's last switches follow its EXIT record, and must not begin a wait. */
#define EXIT_REMEMBERED NS_PER_SECOND

/* A reading of /proc that takes longer than this was preempted, so its time is wrong. */
#define LONGEST_READING (NS_PER_MS / 2)

/* This bounds how far a sum moves a wait in time, and what is lost if the recorder is killed. */
#define LONGEST_SUM NS_PER_SECOND

enum { MOST_ATTEMPTS = 3, IDLE_PER_WORK = 19 };

typedef struct {
    ThreadChangeKind kind;
    u64 time, cgroup;
    i32 pid, tid, cpu;
    CutReason cut;
    GBytes *chain; /* the thread's, or its waker's; or NULL */
    union {
        SleepSite site; /* CHANGE_STACK and CHANGE_INSPECTED */
        Waker waker;    /* CHANGE_WOKEN */
        i32 parent_pid; /* CHANGE_EXITED */
        u64 length;     /* CHANGE_PAUSE */
        struct {        /* CHANGE_STATE and CHANGE_STATISTICS */
            ThreadState state;
            bool has_run_delay;
            u64 run_delay;
        };
    };
} ThreadChange;

typedef struct {
    enum {
        IS_UNSEEN,
        IS_RUNNING,
        IS_LEAVING, /* `wait` has only its stack */
        IS_WAITING,
        /* The next two waits count only if their end is recorded: a new thread may not have the
         * events, and a thread that /proc calls runnable may be running. */
        IS_NEW,
        MAY_BE_QUEUED,
        IS_IGNORED,
        HAS_EXITED,
    } state;
    bool is_unreadable;
    bool was_woken_early; /* before it had been switched out */
    bool was_inspected;   /* during this wait */
    u64 cgroup;           /* the last that is known */
    OffCpuWait wait;
    ThreadExit exit;
    RecentExits exits; /* only in a main thread */
    RunDelay delay;
} TrackedThread;

struct WaitTracker {
    WaitWriter writer;
    Wakeups wakeups;
    pthread_mutex_t adding; /* held by wait_tracker_add */
    GArray *changes;
    GHashTable *threads;
    GHashTable *to_poll;       /* the pids, by tid, of threads that ran since their last reading */
    GHashTable *first_cgroups; /* of the threads not yet seen, as of the start; or NULL */
    GArray *unexplained;       /* ThreadId */
    ThreadExit last_process_exit;
    u64 statistics_due_at, states_due_at;
    u64 round_at, round_before, watermark, unsure_until;
};

static void thread_change_clear(void *change)
{
    g_clear_pointer(&((ThreadChange *)change)->chain, g_bytes_unref);
}

static void thread_free(void *argument)
{
    TrackedThread *thread = argument;
    wait_clear(&thread->wait);
    run_delay_clear(&thread->delay);
    g_free(thread);
}

WaitTracker *wait_tracker_new(const GPtrArray *events, Wakeups wakeups, u64 threshold)
{
    WaitTracker waits = {.writer.threshold = threshold,
                         .wakeups = wakeups,
                         .adding = PTHREAD_MUTEX_INITIALIZER,
                         .changes = ARRAY_OF(ThreadChange),
                         .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free),
                         .to_poll = g_hash_table_new(NULL, NULL),
                         .unexplained = ARRAY_OF(ThreadId)};
    FOR_EACH_POINTER(Event, event, events)
        waits.writer.events[event_wait_kind(event)] = event;
    const Event *sleeps = waits.writer.events[WAIT_ASLEEP];
    if (sleeps && sleeps->attr.sample_type & PERF_SAMPLE_CGROUP)
        waits.first_cgroups = cgroups_by_thread();
    g_array_set_clear_func(waits.changes, thread_change_clear);
    return g_memdup2(&waits, sizeof waits);
}

void wait_tracker_free(WaitTracker *waits)
{
    wait_sums_clear(&waits->writer.sums);
    g_array_unref(waits->changes);
    g_hash_table_unref(waits->threads);
    g_hash_table_unref(waits->to_poll);
    g_clear_pointer(&waits->first_cgroups, g_hash_table_unref);
    g_array_unref(waits->unexplained);
    g_free(waits);
}

static ThreadChange change_of(ThreadChangeKind kind, const Sample *sample)
{
    return (ThreadChange){
        .kind = kind,
        .time = sample->time,
        .cgroup = sample->cgroup,
        .pid = sample->pid,
        .tid = sample->tid,
        .cpu = sample->cpu,
        .cut = sample_cut(sample),
        .chain = sample->chain.count
                     ? g_bytes_new(sample->chain.data, sample->chain.count * sizeof(u64))
                     : NULL};
}

static void add_change(WaitTracker *waits, ThreadChange change)
{
    /* The idle task has tid 0, and a thread that has been reaped has -1. */
    if (change.tid <= 0 && change.kind != CHANGE_PAUSE)
        return thread_change_clear(&change);
    LOCK_SCOPE(&waits->adding);
    if (change.kind == CHANGE_WATCHED ||
        (change.kind == CHANGE_RUNNING && !waits->wakeups.sees_all))
        g_hash_table_insert(waits->to_poll, GINT_TO_POINTER(change.tid),
                            GINT_TO_POINTER(change.pid));
    g_array_append_val(waits->changes, change);
}

void wait_tracker_add(WaitTracker *waits, ThreadChangeKind kind, const Sample *sample)
{
    ThreadChange change = change_of(kind, sample);
    change.length = sample->period;
    add_change(waits, change);
}

void wait_tracker_add_stack(WaitTracker *waits, ThreadChangeKind kind, const Sample *sample,
                            SleepSite site)
{
    ThreadChange change = change_of(kind, sample);
    change.site = site;
    add_change(waits, change);
}

void wait_tracker_add_wakeup(WaitTracker *waits, const Sample *sample, WakerKind kind)
{
    ThreadChange change = change_of(CHANGE_WOKEN, sample);
    change.tid = (i32)trace_field_number(&waits->wakeups.woken, sample->raw);
    change.waker = (Waker){.kind = kind, .pid = sample->pid, .tid = sample->tid};
    add_change(waits, change);
}

void wait_tracker_add_exit(WaitTracker *waits, const Sample *sample, i32 parent_pid)
{
    ThreadChange change = change_of(CHANGE_EXITED, sample);
    change.parent_pid = parent_pid;
    add_change(waits, change);
}

GArray *wait_tracker_take_unexplained(WaitTracker *waits)
{
    GArray *taken = waits->unexplained;
    waits->unexplained = ARRAY_OF(ThreadId);
    return taken;
}

static TrackedThread *find_thread(const WaitTracker *waits, i32 tid)
{
    return g_hash_table_lookup(waits->threads, GINT_TO_POINTER(tid));
}

static TrackedThread *add_thread(WaitTracker *waits, i32 tid)
{
    g_autofree void *cgroup = NULL;
    if (waits->first_cgroups)
        g_hash_table_steal_extended(waits->first_cgroups, GINT_TO_POINTER(tid), NULL, &cgroup);
    TrackedThread *thread = g_new0(TrackedThread, 1);
    thread->cgroup = cgroup ? *(u64 *)cgroup : 0;
    g_hash_table_insert(waits->threads, GINT_TO_POINTER(tid), thread);
    return thread;
}

void wait_tracker_begin_round(WaitTracker *waits, u64 time)
{
    waits->round_before = waits->round_at;
    waits->round_at = time;
}

/* Keeps the thread's stack only if it was sampled at this very switch. */
static void begin_wait(TrackedThread *thread, const ThreadChange *change, bool is_asleep)
{
    OffCpuWait *wait = &thread->wait;
    if (thread->state != IS_LEAVING)
        wait_clear(wait);
    *wait = (OffCpuWait){.start = change->time,
                         .asleep_at = change->time,
                         .awake_at = is_asleep ? UINT64_MAX : change->time,
                         .cgroup = thread->cgroup,
                         .pid = change->pid,
                         .tid = change->tid,
                         .cpu = change->cpu,
                         .is_of_preemption = change->kind == CHANGE_PREEMPTED,
                         .cut = wait->chain ? wait->cut : CUT_NONE,
                         .chain = wait->chain,
                         .site = wait->chain ? wait->site : (SleepSite){0},
                         .waker.kind = WAKER_NONE};
    thread->was_inspected = false;
    thread->state = IS_WAITING;
}

static bool is_tentative(const TrackedThread *thread)
{
    return thread->state == IS_NEW || thread->state == MAY_BE_QUEUED;
}

static bool may_be_asleep(const TrackedThread *thread)
{
    return thread->state == IS_WAITING && thread->wait.awake_at == UINT64_MAX;
}

/* Writes the part of a wait up to `time`. The rest is a wait of its own. */
static void split_wait(WaitTracker *waits, TrackedThread *thread, u64 time)
{
    OffCpuWait *rest = &thread->wait, part = *rest;
    if (thread->state != IS_WAITING || time <= rest->start)
        return;
    part.end = time;
    part.chain = part.chain ? g_bytes_ref(part.chain) : NULL;
    rest->waker_chain = NULL;
    part.asleep_at = part.awake_at; /* the statistics do not grow until the thread runs */
    run_delay_add(&thread->delay, &part, &waits->writer);
    rest->start = time;
    rest->asleep_at = MAX(rest->asleep_at, time);
    rest->awake_at = MAX(rest->awake_at, time);
}

static void note_unseen_waker(const WaitTracker *waits, OffCpuWait *wait)
{
    const TrackedThread *main = find_thread(waits, wait->pid);
    /* A robust lock, which can change hands, never matches: its value has FUTEX_WAITERS set. */
    const TrackedThread *joined = find_thread(waits, wait->site.value);
    ExitCandidates exits = {.any_process = waits->last_process_exit};
    if (main)
        exits.recent = main->exits;
    if (joined && joined->state == HAS_EXITED && joined->exit.pid == wait->pid)
        exits.joined = joined->exit;
    wait->waker = (Waker){.kind = waits->wakeups.are_recorded ? WAKER_OUTSIDE : WAKER_UNKNOWN};
    if (!waits->wakeups.sees_all)
        wait->exit = exit_that_may_wake(&exits, &wait->site, wait->start);
}

static void end_wait(WaitTracker *waits, TrackedThread *thread, u64 time)
{
    OffCpuWait *wait = &thread->wait;
    if (wait->waker.kind == WAKER_NONE)
        note_unseen_waker(waits, wait);
    const bool has_waited =
        (thread->state == IS_WAITING || is_tentative(thread)) && time >= wait->start;
    if (waits->wakeups.sees_all && may_be_asleep(thread))
        wait->asleep_at = wait->awake_at = thread->was_woken_early ? wait->start : time;
    thread->was_woken_early = false;
    wait->end = time;
    if (has_waited)
        run_delay_add(&thread->delay, wait, &waits->writer);
    /* The statistics include time before this wait. */
    if (!has_waited || thread->state == MAY_BE_QUEUED)
        run_delay_estimate(&thread->delay, &waits->writer);
    thread->state = IS_RUNNING;
}

static void apply_reading(WaitTracker *waits, TrackedThread *thread, const ThreadChange *change)
{
    const bool is_runnable = change->state == THREAD_RUNNABLE;
    thread->is_unreadable = change->state == THREAD_UNREADABLE;
    if (change->state == THREAD_OF_KERNEL && thread->state != HAS_EXITED)
        thread->state = IS_IGNORED;
    if (may_be_asleep(thread) && !thread->is_unreadable && !waits->wakeups.sees_all) {
        *(is_runnable ? &thread->wait.awake_at : &thread->wait.asleep_at) = change->time;
        /* An exit that comes while the thread waits for a CPU is not what woke it. */
        if (is_runnable)
            note_unseen_waker(waits, &thread->wait);
    }
    if (change->kind == CHANGE_STATE)
        return;
    if (thread->state == IS_UNSEEN && is_runnable) {
        begin_wait(thread, change, false);
        thread->state = MAY_BE_QUEUED;
    }
    if (change->has_run_delay)
        run_delay_divide(&thread->delay, change->run_delay,
                         is_runnable && thread->state != IS_RUNNING, &waits->writer);
    else
        run_delay_estimate(&thread->delay, &waits->writer);
}

static void apply_exit(WaitTracker *waits, TrackedThread *thread, const ThreadChange *change)
{
    const ThreadExit exit = {.time = change->time, .pid = change->pid, .tid = change->tid};
    const bool is_main = change->pid == change->tid;
    TrackedThread *told = find_thread(waits, is_main ? change->parent_pid : change->pid);
    if (told)
        *(is_main ? &told->exits.child : &told->exits.thread) = exit;
    if (is_main)
        waits->last_process_exit = exit;
    thread->state = HAS_EXITED;
    thread->exit = exit;
}

static void apply_wakeup(WaitTracker *waits, TrackedThread *thread, ThreadChange *change)
{
    OffCpuWait *wait = &thread->wait;
    const TrackedThread *waker = find_thread(waits, change->waker.tid);
    /* Only the kernel's own threads, and those that are exiting, have no user stack. */
    const bool is_of_kernel = !change->chain && !(waker && waker->state == HAS_EXITED);
    wait->waker = is_of_kernel || change->waker.kind == WAKER_OUTSIDE
                      ? (Waker){.kind = WAKER_OUTSIDE}
                      : change->waker;
    if (wait->waker.kind != WAKER_OUTSIDE && waker && waker->state == HAS_EXITED)
        wait->waker.kind = WAKER_EXIT;
    if (wait->waker.kind == WAKER_THREAD)
        wait->waker_chain = g_steal_pointer(&change->chain);
    wait->awake_at = change->time;
    split_wait(waits, thread, change->time);
}

static void apply_inspection(OffCpuWait *wait, ThreadChange *change)
{
    if (!wait->chain) {
        wait->chain = g_steal_pointer(&change->chain);
        wait->cut = change->cut;
    }
    if (!wait->site.reason)
        wait->site = change->site;
    wait->site.syscall = change->site.syscall;
}

static void apply_change(WaitTracker *waits, TrackedThread *thread, ThreadChange *change)
{
    if (change->kind == CHANGE_STATE || change->kind == CHANGE_STATISTICS) {
        apply_reading(waits, thread, change);
        return;
    }
    const bool is_left_out = thread->state == HAS_EXITED || thread->state == IS_IGNORED;
    if (is_left_out && change->kind != CHANGE_BORN && change->kind != CHANGE_EXECUTED &&
        change->kind != CHANGE_EXITED)
        return;
    switch (change->kind) {
    case CHANGE_BORN:
        run_delay_estimate(&thread->delay, &waits->writer);
        thread->delay = (RunDelay){.is_known = true};
        thread->cgroup = 0;
        thread->state = IS_UNSEEN;
        begin_wait(thread, change, false);
        thread->wait.is_first = true;
        thread->state = change->time < waits->unsure_until ? IS_UNSEEN : IS_NEW;
        break;
    case CHANGE_WATCHED:
        if (thread->state == IS_NEW) { /* the thread may have run since its fork */
            thread->state = IS_UNSEEN;
            run_delay_estimate(&thread->delay, &waits->writer);
        }
        break;
    case CHANGE_EXECUTED: /* a thread that executes a program takes its main thread's id */
        if (is_left_out)
            end_wait(waits, thread, change->time);
        break;
    case CHANGE_EXITED:
        apply_exit(waits, thread, change);
        break;
    case CHANGE_IGNORED:
        thread->state = IS_IGNORED;
        break;
    case CHANGE_STACK:
        wait_clear(&thread->wait);
        thread->wait = (OffCpuWait){
            .cut = change->cut, .chain = g_steal_pointer(&change->chain), .site = change->site};
        thread->cgroup = change->cgroup ?: thread->cgroup;
        thread->state = IS_LEAVING;
        break;
    case CHANGE_INSPECTED:
        if (may_be_asleep(thread))
            apply_inspection(&thread->wait, change);
        break;
    case CHANGE_ASLEEP:
    case CHANGE_PREEMPTED:
        if (change->time < waits->unsure_until) /* the wait's end may not be recorded */
            thread->state = IS_UNSEEN;
        else
            begin_wait(thread, change, change->kind == CHANGE_ASLEEP);
        break;
    case CHANGE_WOKEN:
        if (may_be_asleep(thread))
            apply_wakeup(waits, thread, change);
        else
            thread->was_woken_early = true;
        break;
    default:
        end_wait(waits, thread, change->time);
    }
}

#define FOR_EACH_THREAD(thread, waits)                   \
    GHashTableIter iterator;                             \
    g_hash_table_iter_init(&iterator, (waits)->threads); \
    for (TrackedThread * (thread); g_hash_table_iter_next(&iterator, NULL, (void **)&(thread));)

static void pause_all(WaitTracker *waits, const ThreadChange *change)
{
    waits->unsure_until = MAX(waits->unsure_until, change->time + change->length);
    FOR_EACH_THREAD(thread, waits) {
        split_wait(waits, thread, change->time);
        run_delay_estimate(&thread->delay, &waits->writer);
    }
    g_hash_table_remove_all(waits->threads);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const ThreadChange *)a)->time, ((const ThreadChange *)b)->time);
}

static void apply_changes_until(WaitTracker *waits, u64 time)
{
    array_sort_if_needed(waits->changes, compare_times);
    guint taken = 0;
    for (; taken < waits->changes->len; taken++) {
        ThreadChange *change = &g_array_index(waits->changes, ThreadChange, taken);
        if (change->time > time)
            break;
        TrackedThread *thread = find_thread(waits, change->tid);
        if (change->kind == CHANGE_PAUSE)
            pause_all(waits, change);
        else if (!thread && change->kind != CHANGE_WOKEN && change->kind != CHANGE_STATE &&
                 change->kind != CHANGE_INSPECTED)
            thread = add_thread(waits, change->tid);
        if (thread)
            apply_change(waits, thread, change);
    }
    if (taken)
        g_array_remove_range(waits->changes, 0, taken);
    waits->watermark = MAX(waits->watermark, time);
}

static ThreadChange poll_thread(const WaitTracker *waits, ThreadChangeKind kind, i32 pid, i32 tid)
{
    const i32 clock = waits->writer.events[WAIT_ASLEEP]->attr.clockid;
    ThreadChange change = {.kind = kind, .pid = pid, .tid = tid, .cpu = -1};
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        change.time = clock_now(clock);
        change.state = thread_run_state(pid, tid);
        change.has_run_delay =
            kind == CHANGE_STATISTICS && thread_run_delay(pid, tid, &change.run_delay);
        if (clock_now(clock) - change.time < LONGEST_READING)
            break;
    }
    return change;
}

static void poll_threads_that_ran(WaitTracker *waits)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, waits->to_poll);
    for (void *tid, *pid; g_hash_table_iter_next(&iterator, &tid, &pid);) {
        const ThreadChange change =
            poll_thread(waits, CHANGE_STATISTICS, GPOINTER_TO_INT(pid), GPOINTER_TO_INT(tid));
        g_array_append_val(waits->changes, change);
    }
    g_hash_table_remove_all(waits->to_poll);
}

static bool is_long_gone(const WaitTracker *waits, const TrackedThread *thread)
{
    if (thread->delay.held)
        return false;
    return thread->state == HAS_EXITED
               ? thread->exit.time + EXIT_REMEMBERED < waits->watermark
               : thread->is_unreadable && (thread->state == IS_UNSEEN || is_tentative(thread));
}

/* A thread's statistics vanish when it exits, and it may not run again before the recording ends.
 * So poll its state, which shows when it has been woken. */
static void poll_sleepers(WaitTracker *waits)
{
    FOR_EACH_THREAD(thread, waits) {
        const OffCpuWait *wait = &thread->wait;
        const bool is_explained = wait->site.syscall && *wait->site.syscall;
        if (may_be_asleep(thread) && !is_explained && !thread->was_inspected) {
            thread->was_inspected = true;
            ARRAY_ADD(ThreadId, waits->unexplained, .pid = wait->pid, .tid = wait->tid);
        }
        if (is_long_gone(waits, thread)) {
            g_hash_table_iter_remove(&iterator);
        } else if (is_tentative(thread) || (may_be_asleep(thread) && !waits->wakeups.sees_all)) {
            const ThreadChange change = poll_thread(waits, CHANGE_STATE, wait->pid, wait->tid);
            g_array_append_val(waits->changes, change);
        }
    }
}

/* Limits each kind of polling to a twentieth of a CPU. */
static void poll_if_due(WaitTracker *waits, void (*poll)(WaitTracker *), u64 *due_at)
{
    if (clock_now(CLOCK_MONOTONIC) < *due_at)
        return;
    const u64 before = clock_now(CLOCK_THREAD_CPUTIME_ID);
    poll(waits);
    const u64 cost = clock_now(CLOCK_THREAD_CPUTIME_ID) - before;
    *due_at = clock_now(CLOCK_MONOTONIC) + IDLE_PER_WORK * cost;
}

void wait_tracker_flush(WaitTracker *waits, u64 time, SampleOutput *out)
{
    waits->writer.out = out;
    poll_if_due(waits, poll_threads_that_ran, &waits->statistics_due_at);
    apply_changes_until(waits, MAX(time, waits->round_before));
    poll_if_due(waits, poll_sleepers, &waits->states_due_at);
    if (time_between(waits->writer.sums.earliest, waits->watermark) >= LONGEST_SUM)
        wait_sums_write(&waits->writer.sums, out->records);
}

u64 wait_tracker_earliest_pending(const WaitTracker *waits)
{
    const WaitSums *sums = &waits->writer.sums;
    u64 earliest = MIN(waits->watermark, sums->table ? sums->earliest : UINT64_MAX);
    if (waits->wakeups.sees_all)
        return earliest;
    FOR_EACH_THREAD(thread, waits) {
        if (thread->delay.held)
            earliest = MIN(earliest, g_array_index(thread->delay.held, OffCpuWait, 0).asleep_at);
        if (thread->state == IS_WAITING && wait_uncertainty(&thread->wait) &&
            !thread->is_unreadable)
            earliest = MIN(earliest, thread->wait.asleep_at);
    }
    return earliest;
}

void wait_tracker_cut(WaitTracker *waits, u64 time, SampleOutput *out)
{
    waits->writer.out = out;
    apply_changes_until(waits, time);
    FOR_EACH_THREAD(thread, waits) {
        if (thread->delay.held) {
            const OffCpuWait *held = &g_array_index(thread->delay.held, OffCpuWait, 0);
            ThreadChange change = poll_thread(waits, CHANGE_STATISTICS, held->pid, held->tid);
            change.time = time;
            apply_reading(waits, thread, &change);
            /* /proc was read after `time`, so later waits cannot be measured from that reading. */
            thread->delay.is_known = false;
        }
        split_wait(waits, thread, time);
    }
    wait_sums_write(&waits->writer.sums, out->records);
}
