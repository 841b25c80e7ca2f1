/* Infers the wake-ups that exiting threads cause. A thread's events end before it wakes those that
 * wait for it, so only a recording of whole CPUs has them. */
#pragma once

#include "perfdata/sleep_cause.h"

typedef struct {
    u64 time; /* 0: none */
    i32 pid, tid;
    bool was_awaited; /* the sleep was for this very thread */
} ThreadExit;

/* A process's last child and last other thread to exit. */
typedef struct {
    ThreadExit child, thread;
} RecentExits;

/* The exits that could have ended a sleep. */
typedef struct {
    RecentExits recent;     /* of the sleeper's process */
    ThreadExit any_process; /* the last of them all */
    ThreadExit joined;      /* of that process's thread whose tid is the futex's value */
} ExitCandidates;

/* Picks the one that fits a sleep that began at `start`, if any does. */
ThreadExit exit_that_may_wake(const ExitCandidates *exits, const SleepSite *site, u64 start);

/* The wake-up came between `asleep_at` and `awake_at`. Returns the exit as the waker if it may have
 * come just before that, and otherwise `seen`. */
Waker waker_or_exit(Waker seen, ThreadExit exit, SleepReason reason, u64 asleep_at, u64 awake_at);
