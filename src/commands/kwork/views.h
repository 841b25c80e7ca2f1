/* The subcommands of `kwork` that analyse. */
#pragma once

#include "cli/shared_options/input.h"
#include "commands/kwork/kwork_text.h"

typedef struct KworkSettings KworkSettings;

typedef struct {
    u64 classes; /* those that it can show */
    u64 needed;  /* the recording must have one of these */
    /* Returns how many runs it leaves out, as one of their events is missing. */
    u64 (*show)(const KworkSettings *settings, WorkQuery query, TableOutput *output);
} WorkView;

extern const WorkView work_report, work_latency, work_timehist, work_top;

struct KworkSettings {
    Invocation *invocation;
    const WorkView *view;
    InputSettings input;
    TableFormat format;
    u64 classes;
    const char *name;
    KeyList order;
    u64 most_frames;
    bool shows_summary, shows_stacks, is_live;
};

/* Shows the view of the KworkSettings in `context`, of a recording or of a live session. */
bool work_view_write(void *context, Session *session, GError **error);
