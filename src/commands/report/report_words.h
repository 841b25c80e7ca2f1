/* The command line that a page shows, to get its figures as text. */
#pragma once

#include "cli/command.h"
#include "profile/query.h"

/* What follows "perch" in a command that reads, names and weighs the samples as this one did. It
 * has no filters. */
GStrv report_words(const Invocation *invocation, const Session *session,
                   const ReportOptions *report);
