/* Shows counts as they come, for `stat` and `stat report`: each interval at once, or all the runs
 * at the end. */
#pragma once

#include "cli/command.h"
#include "commands/stat/compare/compared_commands.h"
#include "commands/stat/stat_text.h"

typedef struct {
    /* From the options. */
    AggregationOptions aggregation;
    StatStyle style;
    const char *path, *log_fd;
    Choice scales, only_metrics;
    bool appends, shows_summary, clears_screen;

    /* For the caller to set before the first counts. */
    const char *subject;
    const GPtrArray *metrics;
    bool by_interval;

    OutputFile file;
    int fd;
    char *heading;        /* of the file, until it is written */
    bool has_csv_heading; /* written already, perhaps to a file that is being appended to */
    Aggregation *total;
    CountSet previous;
    unsigned interval_count;
} StatOutput;

#define STAT_OUTPUT_DEFAULTS ((StatOutput){.style.groups_digits = true, .fd = -1})

extern const Option stat_output_options[];

/* If the word is one of the --per- options, applies it and returns true. */
bool stat_output_take_split(StatOutput *output, const char *word);

bool stat_output_open(Invocation *invocation, StatOutput *output, GError **error);
/* An existing output file is replaced only when the first counts arrive. */
bool stat_output_add(StatOutput *output, const CountSet *counts, GError **error);
/* Shows the totals, and forgets them. The EventSpecs of the counts must not have been freed yet. */
bool stat_output_finish(StatOutput *output, GError **error);
/* In place of those two, for --compare. */
bool stat_output_comparison(StatOutput *output, const ComparedCommands *commands, GError **error);
void stat_output_close(StatOutput *output);
