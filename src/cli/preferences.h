/* What the user's configuration asks of the commands. */
#pragma once

#include "cli/command.h"
#include "record/recorder.h"
#include "system/config_file.h"

typedef enum { SCOPE_SYSTEM = 1, SCOPE_USER = 2 } ConfigScope;

/* The files in those scopes, the winner last. For both scopes, PERF_CONFIG takes their place. */
GPtrArray *preferences_paths(ConfigScope scopes);
/* Returns ConfigFiles. Sets `*is_whole` if nothing had to be skipped, and else warns. */
GPtrArray *preferences_read(ConfigScope scopes, bool *is_whole);

/* NULL if it is not set. */
const char *preference(const GPtrArray *files, const char *key);
bool preference_is_used(const char *key);

/* Takes on those that hold for any command. */
void preferences_begin(Invocation *invocation);
/* Gives the command its preferred options, before those that were typed. */
void preferences_apply(const Invocation *invocation, void *settings);
/* Settles what a bare -g means. */
void preferences_choose_stacks(const Invocation *invocation, StackOptions *stacks);
/* That, and what becomes of build ids, for every command that records. */
void preferences_fit_recording(const Invocation *invocation, RecordOptions *options);
