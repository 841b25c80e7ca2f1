/* For the subcommands that are `record` with some choices already made. */
#pragma once

#include "cli/command.h"
#include "events/selection.h"
#include "record/recorder.h"

/* Each list ends in NULL, or is NULL. */
typedef struct {
    const char *const *tracepoints; /* as for measuring_find_tracepoints */
    const char *const *words;       /* options, which come before the user's */
    bool is_wide;                   /* -a, unless the user names a target or says --no-all-cpus */
    bool needs_arrivals; /* --switch-events, without -a: sched_switch then tells only of leaving */
    /* If set, it adds more, after the user's. */
    bool (*add_events)(const void *context, Selection *selection, RecordOptions *record,
                       GError **error);
    const void *context;
    const char *earlier_options; /* those that may come before its name, with spaces between */
} RecordPreset;

typedef struct {
    RecordOptions record;
    Selection selection;
    unsigned verbosity;
    u64 priority;
    bool is_quiet, is_strict, is_dry_run;
} RecordSettings;

extern const Option record_options[];

/* The words after the subcommand's name are record's. */
bool record_run_preset(Invocation *invocation, const RecordPreset *preset, GError **error);

/* For one that parses its own options, over these. The caller clears the selection. */
RecordSettings record_usual_settings(const Invocation *invocation);
bool record_run_parsed(Invocation *invocation, RecordSettings *settings, const RecordPreset *preset,
                       GError **error);
