/* One thread, from its creation to its exit. Threads that have had the same tid are apart. */
#pragma once

#include "base/types.h"

/* It has the latest of all that the model knows, and so is whole only after the last record. */
typedef struct ThreadLife {
    i32 pid, tid;
    u64 born_at, exited_at;           /* 0 if that was not during the recording */
    const struct ThreadLife *creator; /* NULL if unknown */
    const struct ThreadLife *process; /* the main thread, which may be this one */
    const char *comm;                 /* or NULL */
    /* Only in a main thread. */
    const char *command_line; /* printable, and quoted as for a shell; or NULL */
    bool has_executed;
} ThreadLife;

/* The process's command line; or, where that was not recorded, its name. */
static inline const char *thread_command_line(const ThreadLife *thread)
{
    const ThreadLife *process = thread->process;
    /* Until its exec, a child has its parent's. */
    while (!process->command_line && !process->has_executed && process->born_at && process->creator)
        process = process->creator->process;
    return process->command_line ?: thread->process->comm ?: "[unknown]";
}
