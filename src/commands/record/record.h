/* For the subcommands that run `record` with preset events and options. */
#pragma once

#include "commands/record/record_options.h"

/* Each list ends in NULL, or is NULL. */
typedef struct {
    const char *const *tracepoints; /* as for measuring_find_tracepoints */
    const char *const *words;       /* options to put before the user's */
    bool is_wide;                   /* -a, unless the user names a target or says --no-all-cpus */
    /* Add --switch-events unless -a: sched_switch then shows only switches out. */
    bool needs_switch_events;
    /* If set, adds events after the user's. */
    bool (*add_events)(const void *context, Selection *selection, RecordOptions *record,
                       GError **error);
    const void *context;
    const char *earlier_options; /* options allowed before the word "record", separated by spaces */
} RecordPreset;

/* Parses the words after the subcommand's name as record's options, and records. */
bool record_run_preset(Invocation *invocation, const RecordPreset *preset, GError **error);

/* For a command that parses the options itself, starting from these defaults. The caller clears the
 * selection. */
RecordSettings record_default_settings(const Invocation *invocation);
bool record_run_parsed(Invocation *invocation, RecordSettings *settings, const RecordPreset *preset,
                       GError **error);
