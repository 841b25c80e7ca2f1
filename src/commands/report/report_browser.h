/* report in the terminal browser, which opens on the summary unless a table was asked for. */
#pragma once

#include "commands/report/report_settings.h"

bool report_browse(Invocation *invocation, const ReportSettings *settings, Session *session,
                   GError **error);
