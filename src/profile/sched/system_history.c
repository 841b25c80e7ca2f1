#include "profile/sched/system_history.h"

/* A call's entry is KIND_CALL plus twice its IoKind, and its exit is the next kind. */
enum { KIND_SCHEDULER = 1, KIND_IDLE, KIND_FREQUENCY, KIND_CALL };
enum { FIELD_STATE, FIELD_CPU };
enum { FIELD_RESULT, FIELD_BYTES };
enum { LARGEST_ERRNO = 4095 };

#define CALL(name, kind, bytes)                                \
    {"syscalls:sys_enter_" name, KIND_CALL + 2 * (kind)},      \
    {                                                          \
        "syscalls:sys_exit_" name, KIND_CALL + 2 * (kind) + 1, \
        {                                                      \
            "ret", bytes                                       \
        }                                                      \
    }
#define TRANSFER(name, kind) CALL(name, kind, "ret")

static const TraceSpec specs[] = {
    TRANSFER("read", IO_READ),
    TRANSFER("pread64", IO_READ),
    TRANSFER("readv", IO_READ),
    TRANSFER("preadv", IO_READ),
    TRANSFER("preadv2", IO_READ),
    TRANSFER("write", IO_WRITE),
    TRANSFER("pwrite64", IO_WRITE),
    TRANSFER("writev", IO_WRITE),
    TRANSFER("pwritev", IO_WRITE),
    TRANSFER("pwritev2", IO_WRITE),
    TRANSFER("copy_file_range", IO_WRITE),
    CALL("sync", IO_SYNC, NULL),
    CALL("syncfs", IO_SYNC, NULL),
    CALL("sync_file_range", IO_SYNC, NULL),
    CALL("fsync", IO_SYNC, NULL),
    CALL("fdatasync", IO_SYNC, NULL),
    CALL("msync", IO_SYNC, NULL),
    TRANSFER("recvfrom", IO_RECEIVE),
    TRANSFER("recvmsg", IO_RECEIVE),
    CALL("recvmmsg", IO_RECEIVE, NULL), /* returns a number of messages */
    TRANSFER("sendto", IO_SEND),
    TRANSFER("sendmsg", IO_SEND),
    TRANSFER("sendfile64", IO_SEND),
    CALL("sendmmsg", IO_SEND, NULL),
    CALL("epoll_wait", IO_POLL, NULL),
    CALL("epoll_pwait", IO_POLL, NULL),
    CALL("epoll_pwait2", IO_POLL, NULL),
    CALL("poll", IO_POLL, NULL),
    CALL("ppoll", IO_POLL, NULL),
    CALL("select", IO_POLL, NULL),
    CALL("pselect6", IO_POLL, NULL),
    {"power:cpu_idle", KIND_IDLE, {"state", "cpu_id"}},
    {"power:cpu_frequency", KIND_FREQUENCY, {"state", "cpu_id"}},
    {"sched:*", KIND_SCHEDULER},
    {0},
};

GPtrArray *io_tracepoints(void)
{
    GPtrArray *names = g_ptr_array_new();
    for (const TraceSpec *spec = specs; spec->kind >= KIND_CALL; spec++)
        g_ptr_array_add(names, (char *)spec->tracepoint);
    g_ptr_array_add(names, NULL);
    return names;
}

static IoThread *io_thread_of(SystemHistory *history, const TraceHit *hit)
{
    IoThread *thread = intern(history->io_threads, &hit->task, sizeof hit->task);
    const char *comm = hit->worker->stacks.thread.comm ?: "";
    if (!thread->calls)
        *thread =
            (IoThread){.pid = hit->sample->pid, .tid = hit->sample->tid, .calls = ARRAY_OF(IoCall)};
    if (g_strcmp0(thread->comm, comm) != 0)
        thread->comm = arena_strdup(&history->arena, comm);
    return thread;
}

static void add_call_event(SystemHistory *history, const TraceHit *hit)
{
    const IoKind kind = (IoKind)((hit->kind - KIND_CALL) / 2);
    const bool is_exit = (hit->kind - KIND_CALL) % 2;
    IoThread *thread = io_thread_of(history, hit);
    GArray *calls = thread->calls;
    IoCall *last = calls->len ? &g_array_index(calls, IoCall, calls->len - 1) : NULL;
    const u64 time = hit->sample->time;
    if (last && !last->end && is_exit && last->kind == kind && time >= history->wanted.first) {
        const i64 result = (i64)hit_number(hit, FIELD_RESULT);
        last->end = MAX(time, last->start);
        last->error = result < 0 && result >= -LARGEST_ERRNO ? (u32)-result : 0;
        last->bytes = result < 0 ? 0 : hit_number(hit, FIELD_BYTES);
        thread->bytes += last->bytes;
    } else if (last && !last->end) {
        g_array_set_size(calls, calls->len - 1); /* it was too early, or its exit was lost */
    }
    if (!is_exit && time <= history->wanted.last)
        ARRAY_ADD(IoCall, calls, .start = time, .kind = kind);
}

static void handle_hit(void *context, const TraceHit *hit)
{
    SystemHistory *history = context;
    const u64 time = hit->sample->time;
    history->first = history->first ?: time;
    history->last = MAX(history->last, time);
    /* A state that began before the time of --time may last into it. */
    if (hit->kind == KIND_IDLE || hit->kind == KIND_FREQUENCY)
        power_history_add(hit->kind == KIND_IDLE ? history->idle_states : history->frequencies,
                          hit_number(hit, FIELD_CPU), time, (u32)hit_number(hit, FIELD_STATE));
    else if (hit->kind >= KIND_CALL)
        add_call_event(history, hit);
}

void system_history_init(SystemHistory *history, Session *session, const Filter *filter)
{
    *history = (SystemHistory){
        .idle_states = power_history_new(),
        .frequencies = power_history_new(),
        .io_threads = intern_table_new(sizeof(IoThread)),
        .pass = {.specs = specs, .filter = filter, .context = history, .on_hit = handle_hit},
        .state = {.session = session, .pass = &history->pass, .bindings = ARRAY_OF(TraceBinding)}};
    const GArray *times = filter->times;
    history->wanted =
        times && times->len
            ? (TimeRange){.first = g_array_index(times, TimeRange, 0).first,
                          .last = g_array_index(times, TimeRange, times->len - 1).last}
            : (TimeRange){.last = UINT64_MAX};
    /* A slice that is under way at either end of --time is known only from the switches outside. */
    history->pass.also_visit = cpu_history_init(&history->cpus, session, &history->no_filter);
    history->visitor = tracepoint_pass_visitor(&history->state);
}

static bool overlaps(const SystemHistory *history, u64 start, u64 end)
{
    return start <= history->last && end >= history->first;
}

void system_history_finish(SystemHistory *history)
{
    GArray *slices = history->cpus.slices, *idle_times = history->cpus.idle_times;
    cpu_history_extend(&history->cpus, history->first, history->last);
    cpu_history_finish(&history->cpus);
    history->first = MAX(history->first, history->wanted.first);
    history->last = MIN(history->last, history->wanted.last);
    if (history->first > history->last)
        history->first = history->last = 0;
    if (!slices || !history->pass.filter->times)
        return;
    guint kept = 0;
    FOR_EACH(CpuSlice, slice, slices)
        if (overlaps(history, slice->blocked_at ?: cpu_slice_ready_at(slice) ?: slice->start, slice->end))
            g_array_index(slices, CpuSlice, kept++) = *slice;
    g_array_set_size(slices, kept);
    kept = 0;
    FOR_EACH(IdleTime, idle, idle_times)
        if (overlaps(history, idle->start, idle->end))
            g_array_index(idle_times, IdleTime, kept++) = *idle;
    g_array_set_size(idle_times, kept);
}

void system_history_clear(SystemHistory *history)
{
    cpu_history_clear(&history->cpus);
    g_ptr_array_unref(history->idle_states);
    g_ptr_array_unref(history->frequencies);
    FOR_EACH_POINTER(IoThread, thread, intern_values(history->io_threads))
        g_array_unref(thread->calls);
    intern_table_free(history->io_threads);
    g_array_unref(history->state.bindings);
    arena_clear(&history->arena);
}
