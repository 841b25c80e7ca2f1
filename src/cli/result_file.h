/* The file that a command writes its result to. It gets its name only once it is complete. */
#pragma once

#include "cli/command.h"

typedef struct {
    Terminal *terminal; /* to write to */
    Terminal own;
    const Invocation *invocation;
} ResultFile;

/* NULL or "-" is standard output. */
bool result_file_open(ResultFile *result, Invocation *invocation, const char *path,
                      const OutputKind *kind, GError **error);
bool result_file_finish(ResultFile *result, GError **error);
void result_file_clear(ResultFile *result);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ResultFile, result_file_clear)
