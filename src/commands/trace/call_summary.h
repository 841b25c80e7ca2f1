/* How often each system call was made, and how long it took. */
#pragma once

#include "base/stats.h"
#include "commands/trace/syscall_tracker.h"

typedef struct {
    u32 number;
    const char *name; /* NULL if it is unknown */
    u64 count;
} ErrorCount;

typedef struct {
    const char *name; /* interned */
    u64 calls, errors;
    Stats time;           /* of the calls whose entry and exit were both seen */
    GArray *error_counts; /* may be NULL */
} CallTotals;

typedef enum { SUMMARY_BY_THREAD, SUMMARY_TOTAL, SUMMARY_BY_CGROUP } SummaryMode;

/* Of a thread, or of all those that the mode puts together. */
typedef struct {
    i32 pid, tid;
    const char *comm; /* NULL if it is unknown */
    u64 cgroup;
    const char *cgroup_path; /* once the summary is finished; NULL if it is unknown */
    u64 events, minor_faults, major_faults, runtime;
    GArray *calls;          /* CallTotals */
    GHashTable *by_syscall; /* an index into `calls`, plus 1 */
} ThreadTotals;

typedef struct {
    SummaryMode mode;
    GPtrArray *threads;
    InternTable *by_cgroup; /* a ThreadTotals *; the total is that of the id 0 */
    u64 events;
} CallSummary;

void call_summary_init(CallSummary *summary, SummaryMode mode);
void call_summary_clear(CallSummary *summary);

void call_summary_add_call(CallSummary *summary, Tracee *tracee);
void call_summary_add_event(CallSummary *summary, Tracee *tracee, const OtherEvent *event);
/* Puts the busiest thread last, and each one's longest calls first. */
void call_summary_finish(CallSummary *summary, const Model *model);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallSummary, call_summary_clear)
