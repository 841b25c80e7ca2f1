#include "commands/trace/latency/call_timer.h"

#include "base/intern.h"

enum { MOST_KEPT_FRAMES = 128, MOST_HELD_CALLS = 1024, MOST_TAIL_LEVELS = 10000 };

/*
 * A call is known by where its frame is: the stack pointer is the same at its first instruction and
 * at its return. So recursion, threads and coroutines need no special case, and a call that an
 * exception or longjmp ended is replaced by the next one in its place. Only the levels of a tail
 * recursion share a frame.
 */
typedef struct OpenCall {
    TimedFunction *function;
    u64 goroutine, frame;

    u64 start, caller;
    i32 cpu;
    unsigned passed;        /* the roles of the last site that it passed */
    const u64 *thread_hits; /* the count of its thread, or of its goroutine */
    u64 hits_at_start;

    struct OpenCall *outer; /* the call in the same frame that led to this one */
    guint level;            /* how many of those there are */
} OpenCall;

/* A CPU reports a loss only with its next record. A call that began on one CPU and ended on another
 * may be two calls with the middle lost, so it is held until the first CPU is heard from. */
typedef struct {
    TimedFunction *function;
    TimedCall call;
    i32 first_cpu;
} HeldCall;

typedef struct {
    const Session *session;
    const GArray *sites;
    GHashTable *syscalls;  /* TimedFunction, by name */
    GHashTable *processes; /* a set of OpenCalls, by pid */
    GArray *held;
    InternTable *bindings; /* TraceBinding, by event */
    InternTable *hits;     /* a count, by process and thread or goroutine */
    Frame *frames;
} CallTimer;

static guint open_call_hash(const void *key)
{
    const OpenCall *call = key;
    const u64 parts[] = {(uintptr_t)call->function, call->goroutine, call->frame};
    return (guint)intern_hash(parts, sizeof parts);
}

static gboolean open_call_equal(const void *left, const void *right)
{
    const OpenCall *a = left, *b = right;
    return a->function == b->function && a->goroutine == b->goroutine && a->frame == b->frame;
}

/* Returns the outer call. */
static OpenCall *open_call_free(OpenCall *call)
{
    OpenCall *outer = call->outer;
    g_free(call);
    return outer;
}

static void abandon(void *innermost)
{
    for (OpenCall *call = innermost; call; call = open_call_free(call))
        call->function->unfinished++;
}

static GHashTable *open_calls_of(const CallTimer *timer, i32 pid)
{
    GHashTable *calls = g_hash_table_lookup(timer->processes, GINT_TO_POINTER(pid));
    if (!calls) {
        calls = g_hash_table_new_full(open_call_hash, open_call_equal, abandon, NULL);
        g_hash_table_insert(timer->processes, GINT_TO_POINTER(pid), calls);
    }
    return calls;
}

/* `site` is NULL for a system call. `caller` is the return address, or 0 if it is not known. */
static GArray *read_callers(const CallTimer *timer, Worker *worker, const LatencySite *site,
                            u64 caller)
{
    Frame *frames = timer->frames;
    const u32 depth = worker_stack(worker, frames, NULL).depth;
    u32 first = 0;
    if (!site) {
        while (first < depth && frames[first].cpu_mode == PERF_RECORD_MISC_KERNEL)
            first++;
    } else {
        /* A return probe fires at the return address. At a return instruction, a chain of frame
         * pointers has already lost the caller. Either way, the caller replaces the first frame. */
        if (caller)
            frames[0] =
                locator_frame(&worker->stacks.locator, PERF_RECORD_MISC_USER, caller, FRAME_RETURN);
        frames[0].kind = FRAME_RETURN;
        first = caller && depth > 1 && frames[1].binary == frames[0].binary &&
                frames[1].offset == frames[0].offset;
    }
    const u32 count = MIN(depth - first, MOST_KEPT_FRAMES);
    if (first + count < depth)
        frames[first + count - 1] = frame_of_cut();
    return g_array_append_vals(g_array_sized_new(false, false, sizeof(Frame), count),
                               frames + first, count);
}

static void release(const CallTimer *timer, guint index)
{
    const HeldCall *held = &g_array_index(timer->held, HeldCall, index);
    timed_function_add(held->function, held->call);
    g_array_remove_index(timer->held, index);
}

static void hear_from(const CallTimer *timer, i32 cpu)
{
    for (guint i = timer->held->len; i--;)
        if (g_array_index(timer->held, HeldCall, i).first_cpu == cpu)
            release(timer, i);
}

static void finish(const CallTimer *timer, const OpenCall *open, const Tracee *tracee,
                   Worker *worker, const LatencySite *site)
{
    TimedCall call = {.start = open->start,
                      .duration = time_between(open->start, worker->sample.time),
                      .pid = tracee->pid,
                      .tid = tracee->tid,
                      .comm = tracee->comm};
    if (call.duration >= open->function->least_kept)
        call.callers = read_callers(timer, worker, site, open->caller);
    if (open->thread_hits)
        open->function->inner_hits += MAX(*open->thread_hits - open->hits_at_start, 1) - 1;
    if (open->cpu == worker->sample.cpu)
        timed_function_add(open->function, call);
    else
        ARRAY_ADD(HeldCall, timer->held, open->function, call, open->cpu);
    if (timer->held->len > MOST_HELD_CALLS)
        release(timer, 0);
}

static void handle_syscall(void *context, Tracee *tracee, Worker *worker)
{
    const CallTimer *timer = context;
    const Call *call = &tracee->call;
    TimedFunction *function = g_hash_table_lookup(timer->syscalls, call->syscall->name);
    if (worker)
        hear_from(timer, worker->sample.cpu);
    if (!function)
        return;
    if (!worker)
        function->unfinished++;
    else if (!call->start)
        function->unstarted++;
    else
        finish(timer, &(OpenCall){.function = function, .start = call->start, .cpu = call->cpu},
               tracee, worker, NULL);
}

/* Replaces any call in the same frame, but for `outer`. */
static OpenCall *begin_call(GHashTable *calls, const OpenCall *hit, OpenCall *outer)
{
    OpenCall *call = g_memdup2(hit, sizeof *hit);
    if (outer) {
        g_hash_table_steal(calls, outer);
        if (outer->level + 1 == MOST_TAIL_LEVELS) {
            outer->function->unfinished++;
            outer = open_call_free(outer);
        }
        call->outer = outer;
        call->level = outer->level + 1;
    }
    g_hash_table_add(calls, call);
    return call;
}

/* `hit` is the call as it would be if it began here. */
static void pass_site(const CallTimer *timer, const LatencySite *site, const OpenCall *hit,
                      const Tracee *tracee, Worker *worker)
{
    GHashTable *calls = open_calls_of(timer, tracee->pid);
    OpenCall *call = g_hash_table_lookup(calls, hit);
    if (call && call->caller != hit->caller)
        call = NULL;
    const unsigned passed = call ? call->passed : 0;
    if (site->roles & BOUNDARY_ENTERS && !(passed & BOUNDARY_RESTARTS))
        call = begin_call(calls, hit,
                          passed & BOUNDARY_RECURS || site->sets_return_probe ? call : NULL);
    if (site->roles & BOUNDARY_IN_CALLEE && !(passed & (BOUNDARY_LEAVES | BOUNDARY_IN_CALLEE)))
        return;
    if (!call) {
        site->function->unstarted += !!(site->roles & BOUNDARY_RETURNS);
    } else if (site->roles & BOUNDARY_RETURNS) {
        /* One return instruction ends every level, but a return probe fires for each. */
        g_hash_table_steal(calls, call);
        do {
            finish(timer, call, tracee, worker, site);
            call = open_call_free(call);
        } while (call && !site->is_return_probe);
        if (call)
            g_hash_table_add(calls, call);
    } else {
        call->passed = site->roles;
    }
}

static void handle_hit(void *context, Tracee *tracee, const OtherEvent *event)
{
    const CallTimer *timer = context;
    const Sample *sample = &event->worker->sample;
    const u32 index = event->worker->event->index;
    TraceBinding *binding = intern(timer->bindings, &index, sizeof index);
    if (!binding->kind)
        *binding = trace_bind(latency_probe_specs, session_tracepoint(timer->session, index));
    const u64 number = trace_binding_number(binding, HIT_SITE, sample->raw);
    hear_from(timer, sample->cpu);
    if (!binding->kind || number >= timer->sites->len)
        return;
    const LatencySite *site = &g_array_index(timer->sites, LatencySite, number);
    const u64 goroutine = trace_binding_number(binding, HIT_GOROUTINE, sample->raw),
              thread[] = {(u64)tracee->pid, goroutine ?: (u64)tracee->tid};
    u64 *hits = intern(timer->hits, thread, sizeof thread);
    ++*hits;
    const OpenCall hit = {
        .function = site->function,
        .goroutine = goroutine,
        .frame = trace_binding_number(binding, HIT_SP, sample->raw) - site->popped -
                 trace_binding_number(binding, HIT_STACK_TOP, sample->raw),
        .caller = trace_binding_number(binding, HIT_CALLER, sample->raw) & site->caller_mask,
        .start = sample->time,
        .cpu = sample->cpu,
        .thread_hits = hits,
        .hits_at_start = *hits};
    pass_site(timer, site, &hit, tracee, event->worker);
}

static void handle_exit(void *context, i32 tid)
{
    g_hash_table_remove(((const CallTimer *)context)->processes, GINT_TO_POINTER(tid));
}

/* After a loss, the next return in a call's place may belong to another call. */
static void handle_loss(void *context, G_GNUC_UNUSED u64 count)
{
    const CallTimer *timer = context;
    g_hash_table_remove_all(timer->processes);
    FOR_EACH(HeldCall, held, timer->held) {
        held->function->discarded++;
        timed_call_clear(&held->call);
    }
    g_array_set_size(timer->held, 0);
}

static bool keep_going(G_GNUC_UNUSED void *context)
{
    return true;
}

void call_timer_run(Session *session, const TrackerOptions *tracker, const GPtrArray *functions,
                    const GArray *sites)
{
    g_autoptr(GHashTable) syscalls = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) processes =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GArray) held = ARRAY_OF(HeldCall);
    g_autoptr(InternTable) bindings = intern_table_new(sizeof(TraceBinding));
    g_autoptr(InternTable) hits = intern_table_new(sizeof(u64));
    g_autofree Frame *frames = g_new(Frame, STACK_CAPACITY);
    FOR_EACH_POINTER(TimedFunction, function, functions)
        if (function->kind == TIMED_SYSCALL)
            g_hash_table_insert(syscalls, function->name, function);
    CallTimer timer = {.session = session,
                       .sites = sites,
                       .syscalls = syscalls,
                       .processes = processes,
                       .held = held,
                       .bindings = bindings,
                       .hits = hits,
                       .frames = frames};
    syscall_tracker_run(session, tracker,
                        &(TrackerHandlers){.context = &timer,
                                           .on_call = handle_syscall,
                                           .on_event = handle_hit,
                                           .on_exit = handle_exit,
                                           .on_loss = handle_loss,
                                           .flush = keep_going});
    /* A loss at the very end has no record of its own. */
    if (session->stats.lost_samples > session->stats.lost_records)
        handle_loss(&timer, 0);
    while (held->len)
        release(&timer, held->len - 1);
}
