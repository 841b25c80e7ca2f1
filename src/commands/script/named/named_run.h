/* `script record NAME`, `script report NAME`, and `script NAME`, which does both through a pipe. */
#pragma once

#include "cli/command.h"

#define NO_SUCH_SCRIPT                                                                            \
    "no script is named '%s' ('perch script -l' lists them; for perf's own, install perf or set " \
    "PERF_EXEC_PATH)"

/* Whether script's first operand starts one of these forms. */
bool named_run_starts_at(const char *operand);

/* `operands` is in the invocation's words, and the options before it have been parsed. */
bool named_run(Invocation *invocation, char **operands, GError **error);
