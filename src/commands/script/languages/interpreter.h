/* A script's interpreter, as a child process. */
#pragma once

#include "commands/script/languages/script_language.h"
#include "ui/terminal.h"

typedef struct {
    GPid pid;
    Terminal pipe; /* for commands/script/languages/script_messages.h */
} ScriptInterpreter;

/*
 * Runs `script` with the arguments `words`. If `script` is NULL, it prints a starter script.
 * Its output goes to `output`, or with -1 to standard output.
 * `is_live` says that the recording is still being made.
 */
bool interpreter_start(ScriptInterpreter *interpreter, const ScriptLanguage *language,
                       const char *script, char *const *words, bool is_live, int output,
                       GError **error);
/* Waits for it to end, and returns its exit status. */
int interpreter_finish(ScriptInterpreter *interpreter);
