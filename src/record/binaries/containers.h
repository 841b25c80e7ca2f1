/*
 * A container may be gone before its records have left the queue. So the ring reader opens the
 * mount namespace of each process that calls exec in one, and keeps it here for the queue's
 * consumer.
 */
#pragma once

#include "base/types.h"

#include <sys/types.h>

/* Where a process has its root. */
typedef struct {
    int mount_ns; /* its mount namespace; -1 for perch's own */
    ino_t mount_ns_inode;
    char *path; /* within that namespace */
} ProcessRoot;

void process_root_clear(ProcessRoot *dir);

/* The inode of perch's own mount namespace; 0 if it cannot be read. */
ino_t process_root_own_mount_ns(void);
/* False if the process has gone. */
bool process_root_find(ProcessRoot *dir, pid_t pid, ino_t own_mount_ns);

typedef struct Containers Containers;

Containers *containers_new(void);
void containers_free(Containers *containers);

/* These two are for the ring reader's thread. */
void containers_handle_exec(Containers *containers, pid_t pid);
/* Closes the namespaces that nobody has taken in time. Returns when a container was last created,
 * or 0. */
u64 containers_end_round(Containers *containers);

/* For any thread: takes the root that the process had at an exec. Each is returned only once. */
bool containers_take(Containers *containers, pid_t pid, ProcessRoot *dir);
