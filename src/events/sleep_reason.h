/* Tells what a thread sleeps for from the name of a function that it sleeps in. */
#pragma once

#include "perfdata/sleep_cause.h"

/* `name` is a kernel function's. SLEEP_UNKNOWN if it does not tell. */
SleepReason sleep_reason_of_kernel_function(const char *name);
/* The same, for a system call or the C library's function for one. */
SleepReason sleep_reason_of_call(const char *name);
