/* Infers the wake-ups that exiting threads cause. A thread's events end before it wakes those that
 * wait for it, so only a recording of whole CPUs has them. */
#pragma once

#include "perfdata/sleep_cause.h"

typedef struct {
    u64 time; /* 0: none */
    i32 pid, tid;
} ThreadExit;

/* A process's last child and last other thread to exit. */
typedef struct {
    ThreadExit child, thread;
} RecentExits;

/* Which exit could have ended a sleep in that process. `any_process` is the last of them all. */
ThreadExit exit_that_may_wake(const RecentExits *exits, ThreadExit any_process,
                              const SleepSite *site);

/* The wake-up came between `asleep_at` and `awake_at`. Returns the exit as the waker if it may have
 * come just before that, and otherwise `seen`. */
Waker waker_or_exit(Waker seen, ThreadExit exit, SleepReason reason, u64 asleep_at, u64 awake_at);
