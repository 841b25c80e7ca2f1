/* Runs an analysis of `lock` on a recording or on live events, and writes its table. */
#pragma once

#include "cli/result_file.h"
#include "cli/shared_options/input.h"
#include "commands/lock/lock_text.h"
#include "kernel/target/measurement.h"

typedef struct {
    Invocation *invocation;
    InputSettings input;
    MeasurementOptions measurement;
    ContentionOptions contention;
    LockLayout layout;
    TableOutput table; /* the format and the separator */
    const char *output;
    ResultFile result;
    bool by_thread, by_lock, by_name, by_owner, by_cgroup, is_live;
    bool copies_to_error_file;
} LockSettings;

/* For measuring_find_tracepoints. */
extern const char *const lock_tracepoints[];

bool lock_open_output(LockSettings *settings, GError **error);
bool lock_write_table(void *settings, Session *session, GError **error);
bool lock_show_recording(LockSettings *settings, GError **error);
bool lock_show_live(LockSettings *settings, GError **error);
