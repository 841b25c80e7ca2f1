/* Joins the entry and exit of each system call, and passes on calls and other events in time order.
 */
#pragma once

#include "commands/trace/tracees.h"
#include "engine/worker.h"

/* A sample that is not a part of a system call. */
typedef struct {
    enum { OTHER_PLAIN, OTHER_MINOR_FAULT, OTHER_MAJOR_FAULT, OTHER_RUNTIME } kind;
    u64 runtime;    /* that sched_stat_runtime charges to the thread itself */
    Worker *worker; /* holds the sample */
} OtherEvent;

typedef struct {
    void *context;
    /* For the tracee's call. `worker` holds the sample of its exit, or is NULL if there is none. */
    void (*on_call)(void *context, Tracee *tracee, Worker *worker);
    /* For each sample of an entry or an exit, before it is applied; may be NULL. */
    void (*on_call_sample)(void *context, const Tracee *tracee, const Worker *worker);
    void (*on_event)(void *context, Tracee *tracee, const OtherEvent *event);
    void (*on_exit)(void *context, i32 tid); /* of a thread; may be NULL */
    void (*on_loss)(void *context, u64 count);
    /* Called after each batch of records. Returning false stops the pass. */
    bool (*flush)(void *context);
} TrackerHandlers;

typedef struct {
    Tracees *tracees;
    u32 own_events; /* how many of the first events are the user's, to be passed on undecoded */
    bool names_descriptors;
    const GArray *hidden_pids; /* int, ascending; may be NULL */
} TrackerOptions;

void syscall_tracker_run(Session *session, const TrackerOptions *options,
                         const TrackerHandlers *handlers);
