/* A benchmark's threads or processes, which all start together. */
#pragma once

#include "commands/bench/benchmark.h"

#include <stdatomic.h>

typedef struct Workers Workers;
typedef void WorkerFunction(Workers *workers, size_t index);

/* Set the members up to `are_processes`. */
struct Workers {
    size_t count;
    WorkerFunction *prepare; /* runs before the start; may be NULL */
    WorkerFunction *work;
    void *context;
    size_t pinned; /* so many of the first are each bound to a CPU, in turn */
    bool are_processes;

    atomic_bool is_time_up; /* for threads, under workers_run_for */
    int ready, start;       /* eventfds */
    GArray *members, *cpus;
};

/* How many CPUs perch may run on. */
size_t workers_cpu_count(void);

/* Returns once every worker is waiting for the start. */
void workers_create(Workers *workers);
void workers_start(const Workers *workers);
/* Waits for them all. If a process fails, it ends the others and perch. */
void workers_join(Workers *workers);

/* Those three. Returns the nanoseconds from the start to the end. */
u64 workers_run(Workers *workers);
/* The same for threads that work until their time is up, or until Ctrl-C. Returns how long that
 * was. */
u64 workers_run_for(Workers *workers, Bench *bench, u64 ns);

/* Ask after each round, so that a thread that gets a CPU late still does one. */
static inline bool workers_have_time(const Workers *workers)
{
    return !atomic_load_explicit(&workers->is_time_up, memory_order_relaxed);
}
