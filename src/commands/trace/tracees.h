/* The threads and processes that are being traced. */
#pragma once

#include "commands/trace/fd_table.h"
#include "events/syscalls/call_memory.h"
#include "perfdata/record.h"

typedef struct {
    FdTable *descriptors;
    bool is_compat;     /* a 32-bit program on a 64-bit kernel */
    bool needs_recheck; /* its descriptors were listed before the events were enabled */
} TracedProcess;

typedef struct {
    u64 address; /* 0 if it is unknown */
    char *text;  /* a GRefString */
} CapturedString;

typedef struct {
    i32 pid, tid;
    const char *comm; /* NULL if it is unknown */
    u64 cgroup;       /* of its latest sample; 0 if that is not recorded */
    TracedProcess *process;
    Call call;         /* in progress */
    GArray *texts;     /* CapturedString, for the call in progress */
    CallMemory memory; /* likewise */
    void *summary;     /* for the handlers' own use */
} Tracee;

typedef struct {
    GHashTable *threads, *processes; /* by id */
    Tracee *latest;
    FdTable *first_descriptors; /* for the first process that appears; may be NULL */
    u64 listed_descriptors;     /* how many got their names from /proc */
} Tracees;

void tracees_init(Tracees *tracees);
void tracees_clear(Tracees *tracees);

/* Call before the events are enabled. Lists the descriptors of running processes, or, without
 * `pids`, those that the command will inherit. */
void tracees_list_descriptors(Tracees *tracees, const GArray *pids);

Tracee *tracees_find(Tracees *tracees, i32 pid, i32 tid);
/* Unlike tracees_find, does not add a thread that is new: that is NULL. */
Tracee *tracees_look_up(const Tracees *tracees, i32 tid);

/* Applies a fork, exec, exit or mmap record. */
void tracees_apply(Tracees *tracees, const Record *record, bool is_64_bit_kernel);
/* Call this after a loss of events, which may have closed descriptors. */
void tracees_forget_descriptors(Tracees *tracees);

/* Gives the call the strings that were captured for it. */
void tracee_attach_strings(Tracee *tracee);
void tracee_end_call(Tracee *tracee);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tracees, tracees_clear)
