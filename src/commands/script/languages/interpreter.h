/* A script's interpreter, as a child process. */
#pragma once

#include "commands/script/languages/script_language.h"
#include "ui/terminal.h"

typedef struct {
    GPid pid;
    Terminal pipe; /* for commands/script/languages/script_messages.h */
    int reply;     /* the other end of its REPLY_FD */
} ScriptInterpreter;

/*
 * Runs `script` with the arguments `words`. If `script` is NULL, it prints a starter script.
 * Its output goes to `output`, or with -1 to standard output.
 * `is_live` says that the recording is still being made.
 */
bool interpreter_start(ScriptInterpreter *interpreter, const ScriptLanguage *language,
                       const char *script, char *const *words, bool is_live, int output,
                       GError **error);
/* Waits for the line that it sends on REPLY_FD. Empty if it ends without one. */
char *interpreter_read_reply(const ScriptInterpreter *interpreter);
/* Waits for it to end, and returns its exit status. */
int interpreter_finish(ScriptInterpreter *interpreter);
