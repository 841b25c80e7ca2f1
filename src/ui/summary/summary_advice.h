/* What a summary says besides its figures: what makes them doubtful, and what to type next. */
#pragma once

#include "profile/summary/summary.h"

/* Sentences that are safe to print, with the remedy in brackets. The gravest come first. */
GPtrArray *summary_warnings(const Summary *summary);

typedef struct {
    char *command;
    const char *purpose;
} NextCommand;

/* Returns NextCommands. `program` is what the user calls perch. */
GArray *summary_next_commands(const Summary *summary, const char *program);
