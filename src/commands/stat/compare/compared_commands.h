/* The two commands of stat --compare, the order of their runs, and what those have counted. */
#pragma once

#include "base/error.h"
#include "commands/stat/aggregation.h"
#include "commands/stat/compare/paired_means.h"

#include <sys/types.h>

typedef enum { SIDE_OLD, SIDE_NEW, SIDES } ComparedSide;

/* The elapsed time, or an event. */
typedef struct {
    char *name;
    const char *unit;
    bool is_time, is_supported;
    double latest[SIDES]; /* of the current pair of runs; NaN if it was not counted */
    PairedMeans means;
} ComparedCount;

typedef struct {
    const char *texts[SIDES]; /* as they were typed */
    char **words[SIDES];
    GArray *counts; /* ComparedCount; the first is the elapsed time */
    u64 pairs;
    off_t input_start; /* in the standard input; negative if that cannot seek */
} ComparedCommands;

/* `texts` must be set. */
bool compared_commands_init(ComparedCommands *commands, GError **error);
void compared_commands_clear(ComparedCommands *commands);

/* Each run is to read the same standard input. The first warns if it cannot, and the second comes
 * before each run. */
void compared_commands_mark_input(ComparedCommands *commands, MessageFunction *warn);
void compared_commands_rewind_input(const ComparedCommands *commands);

/* Old, new, new, old, and so on: a steady drift of the machine's speed then adds as much to one
 * side as to the other. */
static inline ComparedSide side_of_run(u64 run)
{
    return (run + 1) / 2 % 2 ? SIDE_NEW : SIDE_OLD;
}

/* Notes the counts of a run. They enter the means when both sides have run, and the pair ends. */
void compared_commands_add_run(ComparedCommands *commands, ComparedSide side,
                               const AggregationOptions *options, const CountSet *counts);
void compared_commands_end_pair(ComparedCommands *commands);
