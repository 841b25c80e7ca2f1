/* One measurement from start to end: its target, its command, and all that may stop or steer it. */
#pragma once

#include "kernel/open_events.h"
#include "kernel/target/control.h"
#include "kernel/target/delay.h"
#include "kernel/target/signals.h"
#include "kernel/target/workload.h"

#define NO_DEADLINE UINT64_MAX

typedef struct {
    TargetOptions target;
    char *const *command; /* it may be empty */
    bool spares_stdout;
    bool outlasts_interrupt; /* after a first Ctrl-C, the command is left to end by itself */
    bool takes_snapshots, takes_snapshot_signal;
    Delay delay;
    const char *control;
    Teller *tell;
} WatchOptions;

typedef enum {
    WATCH_GOING,
    WATCH_OVER,        /* the command has exited */
    WATCH_INTERRUPTED, /* by a signal */
    WATCH_ENOUGH,      /* a limit was reached, an order came, or what was watched has exited */
} WatchState;

typedef struct {
    const WatchOptions *options;
    Target target;
    Signals signals;
    Control control;
    Workload workload;
    Counters counters;
    WatchState state;
    bool has_started, failed_to_execute, wants_snapshot, was_interrupted;
    unsigned next_turn;
    u64 started_at, on_since; /* `on_since` is 0 while the events are off */
    u64 time_on, turned_at, ended_at;
} Watch;

/* Close it, whether or not this succeeds. A zeroed one may be closed too. */
bool watch_open(Watch *watch, const WatchOptions *options, GError **error);
void watch_close(Watch *watch);

/* Forks the command, holds it, and opens the events. */
bool watch_attach(Watch *watch, OpenRequest request, GError **error);
bool watch_start(Watch *watch, GError **error);

/* Sleeps until something happens, one of the Rings wants draining, or watch_clock reaches the
 * deadline. False once the measurement has ended. `rings` may be NULL. */
bool watch_wait(Watch *watch, u64 deadline, const GArray *rings);
/* Stops the events, for that reason unless there is one already. */
void watch_end(Watch *watch, WatchState reason);

/* Sends SIGTERM to the command if it still runs, and waits, unless a signal says not to. */
void watch_end_command(Watch *watch);
/* Closes the events, and ends the command. It may then be attached again. */
void watch_detach(Watch *watch);
/* After that, what perch should exit with. */
int watch_status(const Watch *watch);

/* Nanoseconds since the start, and how many of so many the events were on for. */
u64 watch_clock(const Watch *watch);
u64 watch_time_on(const Watch *watch, u64 clock);
