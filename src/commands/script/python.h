/* Python, as a child process that runs python/script. */
#pragma once

#include "ui/terminal.h"

typedef struct {
    GPid pid;
    Terminal pipe; /* for commands/script/script_messages.h */
} Python;

/*
 * Runs `script` with the arguments `words`. If `script` is NULL, Python prints a starter script.
 * Its output goes to `output`, or with -1 to standard output.
 * `is_live` says that the recording is still being made.
 */
bool python_start(Python *python, const char *script, char *const *words, bool is_live, int output,
                  GError **error);
/* Waits for Python to end, and returns its exit status. */
int python_finish(Python *python);
