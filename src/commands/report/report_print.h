/* report's views that print a table, as text, CSV or JSON, to the invocation's terminal. */
#pragma once

#include "commands/report/report_settings.h"

/* The histogram, and the threads' counts if they are asked for. */
bool report_print_rows(Invocation *invocation, ReportSettings *settings, Session *session,
                       GError **error);
void report_print_stats(Invocation *invocation, const ReportSettings *settings, Session *session);
void report_print_tasks(Invocation *invocation, const ReportSettings *settings, Session *session);
bool report_print_accesses(Invocation *invocation, const ReportSettings *settings, Session *session,
                           GError **error);
