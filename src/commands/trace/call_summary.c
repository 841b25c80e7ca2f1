#include "commands/trace/call_summary.h"

static void thread_totals_free(ThreadTotals *totals)
{
    FOR_EACH(CallTotals, call, totals->calls)
        g_clear_pointer(&call->error_counts, g_array_unref);
    g_array_unref(totals->calls);
    g_hash_table_unref(totals->by_syscall);
    g_free(totals);
}

void call_summary_init(CallSummary *summary, SummaryMode mode)
{
    *summary = (CallSummary){.mode = mode,
                             .threads = POINTERS_FREED_BY(thread_totals_free),
                             .by_cgroup = intern_table_new(sizeof(ThreadTotals *))};
}

void call_summary_clear(CallSummary *summary)
{
    g_ptr_array_unref(summary->threads);
    intern_table_free(summary->by_cgroup);
}

static ThreadTotals *find_totals(CallSummary *summary, Tracee *tracee)
{
    const u64 cgroup = summary->mode == SUMMARY_BY_CGROUP ? tracee->cgroup : 0;
    void **slot = summary->mode == SUMMARY_BY_THREAD
                      ? &tracee->summary
                      : intern(summary->by_cgroup, &cgroup, sizeof cgroup);
    if (!*slot) {
        const ThreadTotals added = {.pid = tracee->pid,
                                    .tid = tracee->tid,
                                    .cgroup = cgroup,
                                    .calls = ARRAY_OF(CallTotals),
                                    .by_syscall = g_hash_table_new(NULL, NULL)};
        g_ptr_array_add(summary->threads, *slot = g_memdup2(&added, sizeof added));
    }
    return tracee->summary = *slot;
}

static ThreadTotals *totals_of(CallSummary *summary, Tracee *tracee, u64 events)
{
    ThreadTotals *totals = tracee->summary;
    if (!totals || (summary->mode == SUMMARY_BY_CGROUP && totals->cgroup != tracee->cgroup))
        totals = find_totals(summary, tracee);
    totals->comm = tracee->comm;
    totals->events += events;
    summary->events += events;
    return totals;
}

/* A 32-bit call shares the totals of the 64-bit call of the same name. */
static CallTotals *call_totals_of(ThreadTotals *totals, const Syscall *syscall)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(totals->by_syscall, syscall));
    if (G_UNLIKELY(!place)) {
        const char *name = g_intern_string(syscall->name);
        while (place < totals->calls->len &&
               g_array_index(totals->calls, CallTotals, place).name != name)
            place++;
        ARRAY_SLOT(CallTotals, totals->calls, place)->name = name;
        g_hash_table_insert(totals->by_syscall, (void *)syscall, GUINT_TO_POINTER(++place));
    }
    return &g_array_index(totals->calls, CallTotals, place - 1);
}

static void count_error(CallTotals *totals, const Call *call)
{
    const u32 number = call_errno(call);
    totals->errors++;
    totals->error_counts = totals->error_counts ?: ARRAY_OF(ErrorCount);
    FOR_EACH(ErrorCount, known, totals->error_counts) {
        if (known->number == number) {
            known->count++;
            return;
        }
    }
    ARRAY_ADD(ErrorCount, totals->error_counts, .number = number,
              .name = errno_name(number, call->syscall->abi), .count = 1);
}

void call_summary_add_call(CallSummary *summary, Tracee *tracee)
{
    const Call *call = &tracee->call;
    ThreadTotals *thread = totals_of(summary, tracee, call_is_complete(call) ? 2 : 1);
    /* A new thread returns from its parent's call. */
    if (!call->start && !call->result &&
        (strstr(call->syscall->name, "clone") || strstr(call->syscall->name, "fork")))
        return;
    CallTotals *totals = call_totals_of(thread, call->syscall);
    totals->calls++;
    if (call_is_complete(call))
        stats_add(&totals->time, time_between(call->start, call->end));
    if (call_errno(call))
        count_error(totals, call);
}

void call_summary_add_event(CallSummary *summary, Tracee *tracee, const OtherEvent *event)
{
    ThreadTotals *totals = totals_of(summary, tracee, event->kind != OTHER_RUNTIME);
    totals->minor_faults += event->kind == OTHER_MINOR_FAULT;
    totals->major_faults += event->kind == OTHER_MAJOR_FAULT;
    totals->runtime += event->runtime;
}

static int compare_calls(const void *a, const void *b)
{
    return COMPARE(((const CallTotals *)b)->time.total, ((const CallTotals *)a)->time.total);
}

static int compare_threads(const void *a, const void *b)
{
    return COMPARE((*(ThreadTotals *const *)a)->events, (*(ThreadTotals *const *)b)->events);
}

void call_summary_finish(CallSummary *summary, const Model *model)
{
    FOR_EACH_POINTER(ThreadTotals, totals, summary->threads) {
        g_array_sort(totals->calls, compare_calls);
        totals->cgroup_path = model_cgroup_path(model, totals->cgroup);
    }
    g_ptr_array_sort(summary->threads, compare_threads);
}
