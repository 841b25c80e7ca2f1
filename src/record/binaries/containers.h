/* A container may be gone before its records have left the queue. So the ring reader takes hold of
 * the mount namespace of each program that starts in one, and keeps it here for their reader. */
#pragma once

#include "base/types.h"

#include <sys/types.h>

/* Where a process has its root. */
typedef struct {
    int mount_ns; /* its mount namespace; -1 for perch's own */
    ino_t mount_ns_inode;
    char *path; /* in there */
} ProcessRoot;

void process_root_clear(ProcessRoot *dir);

/* 0 if it cannot be told. */
ino_t process_root_own_mount_ns(void);
/* False if the process has gone. */
bool process_root_find(ProcessRoot *dir, pid_t pid, ino_t own_mount_ns);

typedef struct Containers Containers;

Containers *containers_new(void);
void containers_free(Containers *containers);

/* For the ring reader. */
void containers_handle_exec(Containers *containers, pid_t pid);
/* Lets go of what nobody has come for. Returns when one was last made, or 0. */
u64 containers_end_round(Containers *containers);

/* For any thread: where that process was when it last started a program. It is given only once. */
bool containers_take(Containers *containers, pid_t pid, ProcessRoot *dir);
