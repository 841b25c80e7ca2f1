/* Applies the user's configuration, from ~/.perfconfig and the like, to the commands. */
#pragma once

#include "cli/command.h"
#include "record/recorder.h"
#include "system/config_file.h"

typedef enum { SCOPE_SYSTEM = 1, SCOPE_USER = 2 } ConfigScope;

/* The files in those scopes; a later one overrides an earlier one. If both scopes are asked for,
 * PERF_CONFIG replaces them. */
GPtrArray *preferences_paths(ConfigScope scopes);
/* Returns ConfigFiles. Warns of anything that it skips, and then clears `*is_whole`. */
GPtrArray *preferences_read(ConfigScope scopes, bool *is_whole);

/* The value of a key; NULL if it is not set. */
const char *preference(const GPtrArray *files, const char *key);
bool preference_is_used(const Command *const *commands, const char *key);

/* Applies the keys that hold for every command: buildid.dir and pager.*. */
void preferences_begin(Invocation *invocation);
/* Parses the options that `keys` stand for. Typed options come later, and so win. */
void preferences_apply(const Invocation *invocation, const ConfigKey *keys, void *settings);
/* For -v: names those of the keys that are set. */
void preferences_explain(const Invocation *invocation, const ConfigKey *keys);
/* Applies `own_key`, or else call-graph.record-mode, which says what a bare -g means. */
void preferences_choose_stacks(const Invocation *invocation, const char *own_key,
                               StackOptions *stacks);
/* For every command that records: applies record.call-graph and record.build-id. */
void preferences_apply_to_recording(const Invocation *invocation, RecordOptions *options);
