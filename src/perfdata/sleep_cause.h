/* Why a thread slept, and what woke it. perch writes this after the last field of a sample of
 * offcpu-time, where other readers do not look. */
#pragma once

#include "perfdata/sample.h"

/* Recordings store the numbers of these two enums. */

typedef enum {
    SLEEP_UNKNOWN,
    SLEEP_OTHER,
    SLEEP_FUTEX,
    SLEEP_KERNEL_LOCK,
    SLEEP_DISK,
    SLEEP_NETWORK,
    SLEEP_PIPE,
    SLEEP_TERMINAL,
    SLEEP_TIMER,
    SLEEP_CHILD,
    SLEEP_SIGNAL,
    SLEEP_POLL, /* in a process without sockets */
    SLEEP_REASONS,
} SleepReason;

typedef enum {
    WAKER_UNKNOWN, /* wake-ups were not recorded */
    WAKER_NONE,    /* the thread was still asleep */
    WAKER_OUTSIDE, /* an interrupt, the kernel's own threads, or a program that was not recorded */
    WAKER_THREAD,
    WAKER_EXIT,   /* no wake-up was seen, but the thread woke as another exited */
    WAKER_SIGNAL, /* a thread sent it one, as it does to all the others when it ends its process */
    WAKER_KINDS,
} WakerKind;

/* Where in the kernel a thread slept. A name that is not known is "". */
typedef struct {
    SleepReason reason;
    u64 futex; /* the system call's first argument, if that may be a futex's address */
    const char *syscall, *wchan;
    /* These are not stored. */
    bool is_private; /* the futex is */
    i32 value;       /* that the futex had: in a join, the awaited thread's tid */
} SleepSite;

typedef struct {
    WakerKind kind;
    i32 pid, tid;
} Waker;

typedef struct {
    SleepSite site;
    Waker waker;
    Words waker_chain;
} SleepCause;

enum { LONGEST_SLEEP_NAME = 47, LONGEST_WAKER_CHAIN = 256, LARGEST_SLEEP_CAUSE = 4096 };

/* Adds to the sample that starts at `start`, and is the last in `out`. */
void sleep_cause_pack(GByteArray *out, size_t start, const SleepCause *cause);

/* Points into the record. Nothing is known of a sample that has no cause, or a damaged one. */
SleepCause sleep_cause_decode(const Record *record, const Attr *attr, const Sample *sample);
