/* All that a timechart is drawn from: the schedule, the CPUs' power states, and each thread's
 * system calls for I/O. */
#pragma once

#include "engine/tracepoint_pass.h"
#include "fields/time_ranges.h"
#include "profile/sched/cpu_history.h"
#include "profile/sched/power_history.h"

typedef enum { IO_READ, IO_WRITE, IO_SYNC, IO_RECEIVE, IO_SEND, IO_POLL } IoKind;

typedef struct {
    u64 start, end; /* an end of 0: it had not returned when the recording ended */
    u64 bytes;
    IoKind kind;
    u32 error; /* an errno, or 0 */
} IoCall;

typedef struct {
    const char *comm;
    i32 pid, tid;
    GArray *calls;
    u64 bytes;
} IoThread;

/* Holds pointers into itself, so it must not be moved. */
typedef struct {
    CpuHistory cpus; /* it has no slices, not even an empty array, without switches */
    PowerHistory *idle_states, *frequencies;
    InternTable *io_threads;
    u64 first, last; /* of the recording, or of its part in --time; 0 if that is empty */

    TimeRange wanted;
    Filter no_filter;
    Visitor visitor;
    TracepointPass pass;
    TracepointPassState state;
    Arena arena;
} SystemHistory;

/* What to record for the I/O, as measuring_find_tracepoints takes it. The array ends in NULL. */
GPtrArray *io_tracepoints(void);

/* Run the history's visitor over the recording between these two. */
void system_history_init(SystemHistory *history, Session *session, const Filter *filter);
void system_history_finish(SystemHistory *history);
void system_history_clear(SystemHistory *history);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SystemHistory, system_history_clear)
