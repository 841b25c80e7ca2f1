/* --csv and --json, for every command that prints a table. */
#pragma once

#include "cli/command.h"
#include "ui/table/table_output.h"

/* Over a TableFormat. */
extern const Option format_options[];

/* Refuses --csv with --json, either with the options in `text_only`, and --csv with those in
 * `not_in_csv`. Both are lists with spaces between. */
bool format_options_check(Invocation *invocation, const char *text_only, const char *not_in_csv,
                          GError **error);
