/* Records straight into an analysis, which runs beside the recorder and sees a pipe. */
#pragma once

#include "cli/shared_options/input.h"
#include "record/recorder.h"

typedef struct {
    RecordOptions record; /* the watch is settled */
    EventList *events;    /* selected, but not yet configured */
    InputSettings input;
    /* If it returns early, the measurement ends. */
    bool (*read)(void *context, Session *session, GError **error);
    void *context;
} LiveSession;

/* The status is the command's, if there is one. */
bool live_session_run(Invocation *invocation, LiveSession *live, GError **error);

/* Adds what measuring_find_tracepoints finds. */
bool live_session_add_tracepoints(EventList *events, const char *const *wanted, GError **error);
