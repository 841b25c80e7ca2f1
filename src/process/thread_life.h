/* One thread, from its creation to its exit. Threads that have had the same tid are apart. */
#pragma once

#include "base/types.h"

/* What a process runs from an exec on. A child shares it until its own. */
typedef struct {
    const char *command_line; /* printable, and quoted as for a shell; or NULL */
} Execution;

/* It has the latest of all that the model knows, and so is whole only after the last record. */
typedef struct ThreadLife {
    i32 pid, tid;
    u64 born_at, exited_at;           /* 0 if that was not during the recording */
    const struct ThreadLife *creator; /* NULL if unknown */
    const struct ThreadLife *process; /* the main thread, which may be this one */
    const char *comm;                 /* or NULL */
    Execution *execution;             /* only in a main thread; may be NULL */
} ThreadLife;

/* The process's command line; or, where that was not recorded, its name. */
static inline const char *thread_command_line(const ThreadLife *thread)
{
    const Execution *execution = thread->process->execution;
    return (execution ? execution->command_line : NULL) ?: thread->process->comm ?: "[unknown]";
}
