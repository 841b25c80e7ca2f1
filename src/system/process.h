/* Running processes, as /proc shows them. Any of them may be gone a moment later. */
#pragma once

#include "perfdata/record.h"

#include <sys/types.h>

/* Kernel threads can have names longer than 16 bytes. */
enum { COMM_SIZE = 64 };

typedef struct {
    pid_t pid, tid, parent;
    uid_t user;
    unsigned thread_count;
    pid_t inner_pid; /* as the process itself sees it, in its PID namespace */
    bool has_exited; /* it is a zombie */
    bool is_asleep;
    char comm[COMM_SIZE];
} ThreadStatus;

/* Each returns an array of pid_t. */
GArray *process_ids(void);
GArray *process_thread_ids(pid_t pid);
GArray *process_children(pid_t pid);

/* Parses a list that a user typed, and sorts it. `kind` is "process" or "thread", for messages. */
GArray *process_ids_parse(const char *text, const char *kind, GError **error);

bool thread_status(pid_t tid, ThreadStatus *status);

/* A thread that is running counts as runnable. */
typedef enum {
    THREAD_UNREADABLE,
    THREAD_OF_KERNEL,
    THREAD_RUNNABLE,
    THREAD_NOT_RUNNABLE
} ThreadState;
ThreadState thread_run_state(pid_t pid, pid_t tid);

/* The total nanoseconds that the thread has waited on a run queue, from schedstat. A wait is added
 * once it is over, or when the thread migrates. False if the thread is gone, or the kernel keeps no
 * count. */
bool thread_run_delay(pid_t pid, pid_t tid, u64 *delay);

/* Adds the user and system nanoseconds of a process and its descendants. */
void process_add_cpu_times(pid_t pid, u64 *user, u64 *system);

/* In nanoseconds since 1970; 0 if there is no such process. */
u64 process_started_at(pid_t pid);
/* The same since boot. Setting the clock does not change it, so it tells a pid's users apart. */
u64 process_start_since_boot(pid_t pid);

/* Without its children's. */
u64 process_own_cpu_time(pid_t pid);
/* The most that has been resident, in bytes. */
u64 process_peak_memory(pid_t pid);

/* The first has a NUL after each argument. Both are NULL if the process is gone. */
GBytes *process_read_arguments(pid_t pid);
char *process_read_comm(pid_t pid);

bool process_fd_is_socket(pid_t pid, int fd);
/* Among its first descriptors, past the standard streams. CHOICE_UNSET if they cannot be read. */
Choice process_has_network_sockets(pid_t pid);

enum { BLOCKED_ARGUMENTS = 3 };

typedef struct {
    u64 sp, ip;
    i64 syscall;                      /* -1 outside one, as in a page fault */
    u64 arguments[BLOCKED_ARGUMENTS]; /* its first ones */
    char wchan[COMM_SIZE];            /* the kernel function that the thread sleeps in, or "" */
} BlockedThread;

/* False if the thread runs. This and process_read_memory need ptrace permission. */
bool thread_read_blocked(pid_t tid, BlockedThread *blocked);

/* Reads up to `size` bytes. */
GBytes *process_read_memory(pid_t pid, u64 address, size_t size);

/* NULL on failure. A main thread that has exited shows no mappings, so `tid` may name another
 * thread. */
char *process_read_maps(pid_t pid, pid_t tid);
/* Parses the next line of that text, which it modifies. */
bool process_next_mapping(char **maps, MmapRecord *mapping);

/* How many nanoseconds the process's time namespace adds to the monotonic clock. */
i64 process_clock_offset(pid_t pid);
