/* `diff`'s options, and what they fill in. */
#pragma once

#include "cli/shared_options/input.h"
#include "commands/diff/diff_table.h"
#include "commands/diff/regressions/growth_check.h"

typedef struct {
    InputSettings input;
    ReportOptions report;
    CompareOptions compare;
    DiffLayout layout;
    Choice wall, shows_idle;
    const char *page_path;
    GrowthLimit limit; /* its percentage is negative without --fail-above */
} DiffSettings;

extern const Option diff_options[];

/* Checks the options against each other and the number of recordings, and settles the computation.
 */
bool diff_options_complete(Invocation *invocation, DiffSettings *settings, guint count,
                           GError **error);
