/* Tracepoint filters that pick system calls by their numbers. */
#pragma once

#include "events/syscalls/syscall_table.h"

typedef struct {
    bool has[USUAL_SYSCALLS];
    bool has_others; /* larger numbers, and the -1 of a call whose number the kernel has lost */
} NumberSet;

bool number_set_is_empty(const NumberSet *set);
/* NULL if the set has every number, or if the kernel might find the filter too long. */
char *number_filter(const NumberSet *set);
