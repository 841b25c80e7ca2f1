/* What each system call takes. */
#pragma once

#include "base/types.h"

/* Each call's name and parameters, by the kernel's names, and then NULL. After a colon comes how to
 * show the value: an ArgumentFormat, or a set of constants in syscall_values.c. Other parameters
 * are addresses. A final "=" means that the result is an address. */
extern const char *const syscall_signatures[];
