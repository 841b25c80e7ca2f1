/* The system calls that trace's -e names. Zeroed, it has them all. */
#pragma once

#include "events/syscalls/syscall_table.h"

typedef struct {
    GPtrArray *wanted, *unwanted; /* of shell patterns; either may be NULL */
} SyscallFilter;

/* Takes the calls from a list such as "open*,sched:*" or "!read,write", and returns the rest, which
 * may be empty. */
char *syscall_filter_add(SyscallFilter *choice, const char *list, GError **error);
void syscall_filter_clear(SyscallFilter *choice);

bool syscall_filter_has(const SyscallFilter *choice, const Syscall *syscall);

static inline bool syscall_filter_is_made(const SyscallFilter *choice)
{
    return choice->wanted || choice->unwanted;
}
