/* `stat report`, which shows the counts that `stat record` stored. */
#pragma once

#include "commands/stat/stat_output.h"

/* The invocation's words start with "report". */
bool stat_report_run(Invocation *invocation, StatOutput *output, GError **error);
