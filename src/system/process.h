/* Running processes, as /proc shows them. Any of them may be gone a moment later. */
#pragma once

#include "format/record.h"

#include <sys/types.h>

/* With room for the longer names that the kernel's own threads have. */
enum { COMM_SIZE = 64 };

typedef struct {
    pid_t pid, tid, parent;
    uid_t user;
    unsigned thread_count;
    bool has_exited; /* though it is still listed */
    char comm[COMM_SIZE];
} ThreadStatus;

/* Each returns pid_t. */
GArray *process_ids(void);
GArray *process_thread_ids(pid_t pid);
GArray *process_children(pid_t pid);

bool thread_status(pid_t tid, ThreadStatus *status);

/* Adds its nanoseconds, and those of its descendants, to the two. */
void process_add_cpu_times(pid_t pid, u64 *user, u64 *system);

/* Steps through the text of /proc/PID/maps, which it cuts into pieces. */
bool process_next_mapping(char **maps, MmapRecord *mapping);
