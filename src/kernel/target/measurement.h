/* One measurement from start to end: its target, its workload, and the signals, delays and
 * --control commands that steer it. */
#pragma once

#include "kernel/open_events.h"
#include "kernel/target/control.h"
#include "kernel/target/signals.h"
#include "kernel/target/workload.h"

#define NO_DEADLINE UINT64_MAX

enum { MOST_TOGGLES = 64 };

/* When -D turns the events on and off. Zeroed, the events are on from the start. */
typedef struct {
    bool starts_off;
    unsigned toggle_count;
    u64 toggles[MOST_TOGGLES]; /* nanoseconds from the start: on, off, on ... */
} Delay;

typedef struct {
    TargetOptions target;
    char *const *command; /* may be empty */
    bool redirects_stdout;
    bool waits_after_interrupt; /* after a first Ctrl-C, the command is left to end by itself */
    bool takes_snapshots, takes_snapshot_signal;
    Delay delay;
    const char *control;
    MessageFunction *warn;
    /* For the command "evlist" of --control. `flag` may be NULL; false if it is unknown. */
    bool (*list_events)(const GPtrArray *specs, const char *flag);
} MeasurementOptions;

typedef enum {
    MEASUREMENT_RUNNING,
    MEASUREMENT_EXITED,      /* the command has exited */
    MEASUREMENT_INTERRUPTED, /* by a signal */
    MEASUREMENT_STOPPED, /* a limit was reached, --control said "stop", or the target has exited */
} MeasurementState;

typedef struct {
    const MeasurementOptions *options;
    Target target;
    Signals signals;
    Control control;
    Workload workload;
    Counters counters;
    const GPtrArray *specs;
    int wake_up; /* if not -1, a descriptor that ends measurement_wait when it is readable */
    MeasurementState state;
    bool has_started, failed_to_execute, wants_snapshot, was_interrupted;
    unsigned next_toggle;
    u64 started_at, on_since; /* `on_since` is 0 while the events are off */
    u64 time_on, toggled_at, ended_at;
} Measurement;

/* Close the measurement even if this fails. A zeroed one may be closed too. */
bool measurement_open(Measurement *measurement, const MeasurementOptions *options, GError **error);
void measurement_close(Measurement *measurement);

/* Forks the workload, which waits before its exec, and opens the events. */
bool measurement_attach(Measurement *measurement, OpenRequest request, GError **error);
bool measurement_start(Measurement *measurement, GError **error);

/* Sleeps until a signal or a command comes, one of the Rings needs draining, or measurement_clock
 * reaches the deadline. False once the measurement has ended. `rings` may be NULL. */
bool measurement_wait(Measurement *measurement, u64 deadline, const GArray *rings);
/* Disables the events and records the reason, unless the measurement has already ended. */
void measurement_end(Measurement *measurement, MeasurementState reason);

/* Sends SIGTERM to the workload if it still runs, and waits for it or for another Ctrl-C. */
void measurement_end_command(Measurement *measurement);
/* Closes the events and ends the workload. The measurement may then be attached again. */
void measurement_detach(Measurement *measurement);
/* The status for perch to exit with, once the measurement is detached. */
int measurement_status(const Measurement *measurement);

/* Nanoseconds since the start; and how many of the first `clock` the events were enabled for. */
u64 measurement_clock(const Measurement *measurement);
u64 measurement_time_on(const Measurement *measurement, u64 clock);
