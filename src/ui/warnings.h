/* Warnings about what a pass over a recording lost, skipped or could not name. */
#pragma once

#include "profile/histogram.h"

/* Lines that are safe to print. With `is_quiet`, only the warnings of damage. */
GPtrArray *warnings_list(const Session *session, bool is_quiet);

/* Only those of lost samples and of throttling, without "warning:" or "note:". */
GPtrArray *warnings_list_losses(const Session *session);

/* Prints those lines. False if the recording is damaged. */
bool warnings_print(const Session *session, bool is_quiet);
/* Prints only the warnings of lost samples and of throttling. */
void warnings_print_losses(const RecordStats *stats, const GArray *throttled);
/* Prints a table's quality notes, for an output that has no heading to hold them. */
void warnings_print_quality(const HistogramTable *table);
