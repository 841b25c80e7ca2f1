/* A shell in which `perf` is perch, for the shell scripts that come with perf's scripts. */
#pragma once

#include "base/types.h"

/* Runs the command, and sets `*status` to its exit status. `exec_path` may be NULL. */
bool perf_shell_run(const char *command, const char *exec_path, int *status, GError **error);
