/* The options that say how counts are shown and where they go, for `stat` and `stat report`. */
#pragma once

#include "cli/command.h"
#include "commands/stat/stat_view.h"

typedef struct {
    StatView view;
    OutputFile file;
    char *heading; /* of the file, until it is written */
    const char *path, *log_fd;
    bool appends, is_quiet;
    Choice scales;
} StatOutput;

#define STAT_OUTPUT_DEFAULTS                             \
    {                                                    \
        .view = {.fd = -1, .style.groups_digits = true } \
    }

extern const Option stat_output_options[];

bool stat_output_open(Invocation *invocation, StatOutput *output, GError **error);
/* Shows the counts. An existing output file is replaced only when the first counts arrive. */
bool stat_output_add(StatOutput *output, const CountSet *counts, GError **error);
void stat_output_close(StatOutput *output);
