/* `report`'s options and its run, which `mem report` shares and adds some options to. */
#pragma once

#include "commands/report/report_settings.h"

extern const Option report_options[];

/* Parses the command's options into the settings, and shows the report. */
bool report_run(Invocation *invocation, ReportSettings *settings, GError **error);
