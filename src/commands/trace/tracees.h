/* The threads and processes that are being traced. */
#pragma once

#include "commands/trace/fd_table.h"
#include "perfdata/record.h"

typedef struct {
    FdTable *descriptors;
    bool is_compat;   /* a 32-bit program on a 64-bit kernel */
    bool is_doubtful; /* its descriptors were listed before the events were on */
} TracedProcess;

typedef struct {
    u64 address; /* 0 if it is unknown */
    char *text;  /* a GRefString */
} CapturedText;

typedef struct {
    i32 pid, tid;
    const char *comm; /* NULL if it is unknown */
    TracedProcess *process;
    Call call;     /* that it is in */
    GArray *texts; /* CapturedText, for that call */
    void *summary; /* the listener's own */
} Tracee;

typedef struct {
    GHashTable *threads, *processes; /* by id */
    Tracee *latest;
    FdTable *first_descriptors; /* of the first process to be met; may be NULL */
} Tracees;

void tracees_init(Tracees *tracees);
void tracees_clear(Tracees *tracees);

/* Before the events are on, lists the descriptors of running processes, or else of the command. */
void tracees_expect(Tracees *tracees, const GArray *pids);

Tracee *tracees_find(Tracees *tracees, i32 pid, i32 tid);
/* NULL if it has not been met. */
Tracee *tracees_look_up(const Tracees *tracees, i32 tid);

/* Takes the records of forks, execs, exits and mappings. */
void tracees_apply(Tracees *tracees, const Record *record, bool is_64_bit_kernel);
/* For when events were lost. */
void tracees_forget_descriptors(Tracees *tracees);

/* Gives the call the strings that were captured for it. */
void tracee_take_texts(Tracee *tracee);
void tracee_end_call(Tracee *tracee);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tracees, tracees_clear)
