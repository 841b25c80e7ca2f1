/* The examples of --help and of the manual pages. */
#pragma once

#include "base/types.h"

/* A line for each that is of this command, or of its subcommands. */
void examples_write(const char *command, GString *out);
