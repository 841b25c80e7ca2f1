/* The system calls that trace's -e selects. A zeroed filter selects all. */
#pragma once

#include "events/syscalls/syscall_table.h"

typedef struct {
    GPtrArray *wanted, *unwanted; /* of shell patterns; either may be NULL */
} SyscallFilter;

/* Adds the calls in a list such as "open*,sched:*" or "!read,write". Returns the list's other
 * events, which may be "". */
char *syscall_filter_add(SyscallFilter *filter, const char *list, GError **error);
void syscall_filter_want(SyscallFilter *filter, const char *pattern);
void syscall_filter_clear(SyscallFilter *filter);

bool syscall_filter_has(const SyscallFilter *filter, const Syscall *syscall);

static inline bool syscall_filter_is_set(const SyscallFilter *filter)
{
    return filter->wanted || filter->unwanted;
}
