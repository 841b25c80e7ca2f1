/* Threads from their creation to their exit, and the programs that they run. These have the latest
 * of all that the model knows, and so are whole only after the last record. */
#pragma once

#include "base/types.h"

/* As stat(2) identifies a namespace. Zeros if it is unknown. */
typedef struct {
    u32 device, inode;
} NamespaceId;

/* What a process runs from an exec on. A child shares it until its own. */
typedef struct Execution {
    const struct ThreadLife *process; /* that began it */
    const struct Execution *earlier;  /* what that process ran before, or NULL */
    u64 since;                        /* 0 if it began before the recording */
    const char *comm;                 /* or NULL */
    const char *command_line;         /* printable, and quoted as for a shell; or NULL */
} Execution;

/* Threads that have had the same tid are apart. */
typedef struct ThreadLife {
    i32 pid, tid;
    u64 born_at, exited_at;           /* 0 if that was not during the recording */
    const struct ThreadLife *creator; /* NULL if unknown */
    const struct ThreadLife *process; /* the main thread, which may be this one */
    const struct ThreadLife *origin;  /* its ancestor that was there when the recording began */
    const char *comm;                 /* or NULL */
    Execution *execution;             /* the latest; only in a main thread */
} ThreadLife;

static inline const Execution *thread_execution_at(const ThreadLife *thread, u64 time)
{
    const Execution *execution = thread->process->execution;
    while (execution->since > time && execution->earlier)
        execution = execution->earlier;
    return execution;
}

/* Where the command line was not recorded, the program's name. */
static inline const char *execution_command_line(const Execution *execution)
{
    return execution ? execution->command_line ?: execution->comm ?: "[unknown]" : "[unknown]";
}
