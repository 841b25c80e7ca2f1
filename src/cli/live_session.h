/* Runs an analysis on live events. The recorder writes to a pipe, and the analysis reads that as a
 * recording on another thread. */
#pragma once

#include "cli/shared_options/input.h"
#include "record/recorder.h"

typedef struct {
    RecordOptions record; /* after measuring_complete_options */
    EventList *events;    /* selected, but not yet configured */
    InputSettings input;
    /* The analysis. If it returns early, the measurement ends. */
    bool (*read)(void *context, Session *session, GError **error);
    void *context;
} LiveSession;

/* Sets the invocation's status to the workload's, if there is a workload. */
bool live_session_run(Invocation *invocation, LiveSession *live, GError **error);

/* Adds the tracepoints that measuring_find_tracepoints finds. */
bool live_session_add_tracepoints(EventList *events, const char *const *wanted, GError **error);
