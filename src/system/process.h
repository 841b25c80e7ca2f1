/* Running processes, as /proc shows them. Any of them may be gone a moment later. */
#pragma once

#include "perfdata/record.h"

#include <sys/types.h>

/* With room for the longer names that the kernel's own threads have. */
enum { COMM_SIZE = 64 };

typedef struct {
    pid_t pid, tid, parent;
    uid_t user;
    unsigned thread_count;
    pid_t inner_pid; /* as the process itself sees it, in its PID namespace */
    bool has_exited; /* though it is still listed */
    bool is_asleep;
    char comm[COMM_SIZE];
} ThreadStatus;

/* Each returns pid_t. */
GArray *process_ids(void);
GArray *process_thread_ids(pid_t pid);
GArray *process_children(pid_t pid);

/* From what a user typed, in ascending order. `kind` is "process" or "thread". */
GArray *process_ids_parse(const char *text, const char *kind, GError **error);

bool thread_status(pid_t tid, ThreadStatus *status);

/* Adds its nanoseconds, and those of its descendants, to the two. */
void process_add_cpu_times(pid_t pid, u64 *user, u64 *system);

/* In nanoseconds since 1970; 0 if there is no such process. */
u64 process_started_at(pid_t pid);

/* Where a blocked thread left its own code. This, and the next, need the right to trace it. */
bool thread_blocked_at(pid_t tid, u64 *sp, u64 *ip);

/* As much as can be read from that address on. */
GBytes *process_read_memory(pid_t pid, u64 address, size_t size);

/* NULL on failure. A main thread that has exited shows no mappings, so another may be named. */
char *process_read_maps(pid_t pid, pid_t tid);
/* Steps through that text, which it cuts into pieces. */
bool process_next_mapping(char **maps, MmapRecord *mapping);

/* How many nanoseconds its time namespace puts the monotonic clock ahead of the kernel's. */
i64 process_clock_offset(pid_t pid);
