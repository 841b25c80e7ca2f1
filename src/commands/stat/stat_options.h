/* What `stat` was asked to do, and the state of its runs. */
#pragma once

#include "cli/shared_options/measuring.h"
#include "commands/stat/counting.h"
#include "commands/stat/event_choice.h"
#include "commands/stat/stat_output.h"
#include "commands/stat/stored/counts_file.h"

typedef struct {
    EventChoice choice;
    MeasurementOptions measuring;
    CountingOptions counting;
    StatOutput output;
    u64 runs; /* 0: until interrupted */
    const char *before_each, *after_each;
    const char *ports; /* of --iostat; NULL: all */
    bool syncs, stores, compares;
    u64 warm_ups;
    ComparedCommands compared;
    ComparedSide side; /* of the current run */
    const char *store_path;
    CountsWriter store;
    Measurement measurement;
} StatSettings;

extern const Option stat_options[];

/* These parse what follows the word "record", and the two commands of --compare. */
bool stat_options_parse_record(Invocation *invocation, StatSettings *settings, GError **error);
bool stat_options_parse_compared(Invocation *invocation, StatSettings *settings, GError **error);

bool stat_options_check(Invocation *invocation, const StatSettings *settings, GError **error);
