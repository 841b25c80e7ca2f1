/* What each system call takes. */
#pragma once

#include "base/types.h"

/* Each call's name and parameters, by the kernel's names, and then NULL. After a colon comes how to
 * show the value: an ArgumentFormat, or a set of constants in syscall_values.c. Other parameters
 * are addresses. A final "=" means that the result is an address.
 *
 * A pointer has a Direction, a type in data_type.c, and for an array a count in brackets: a number,
 * another parameter, "*" and a parameter that points at it, or "result". */
extern const char *const syscall_signatures[];
