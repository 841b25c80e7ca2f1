/* For the subcommands that are `record` with some choices already made. */
#pragma once

#include "cmd/command.h"

/* Each list ends in NULL, or is NULL. */
typedef struct {
    /* Those that this kernel has are recorded. "a|b" is a, or else b. The first is a must. */
    const char *const *tracepoints;
    const char *const *words; /* options, which come before the user's */
    bool is_wide;             /* -a, unless the user names a target or says --no-all-cpus */
} RecordPreset;

/* The words after the subcommand's name are record's. */
bool record_run_preset(Invocation *invocation, const RecordPreset *preset, GError **error);
