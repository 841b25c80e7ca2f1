/* The system calls that trace's -e names. Zeroed, it has them all. */
#pragma once

#include "events/syscalls/syscall_table.h"

typedef struct {
    GPtrArray *wanted, *unwanted; /* of shell patterns; either may be NULL */
} SyscallChoice;

/* Takes the calls from a list such as "open*,sched:*" or "!read,write", and returns the rest, which
 * may be empty. */
char *syscall_choice_add(SyscallChoice *choice, const char *list, GError **error);
void syscall_choice_clear(SyscallChoice *choice);

bool syscall_choice_has(const SyscallChoice *choice, const Syscall *syscall);

static inline bool syscall_choice_is_made(const SyscallChoice *choice)
{
    return choice->wanted || choice->unwanted;
}
