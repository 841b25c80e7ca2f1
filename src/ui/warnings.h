/* Telling the user what a pass over a recording could not use. */
#pragma once

#include "profile/histogram.h"

/* Lines that are safe to print. With `is_quiet`, only those of damage. */
GPtrArray *warnings_list(const Session *session, bool is_quiet);

/* Prints them. False if the recording is damaged. */
bool warnings_tell(const Session *session, bool is_quiet);
/* Only those of samples that were lost, or that throttling kept from being taken. */
void warnings_tell_of_losses(const RecordStats *stats, const GArray *throttled);
/* For a result that has no heading to say it in. */
void warnings_tell_of_quality(const Table *table);

/* The cause of lost samples, and in brackets what to do about it. */
char *warnings_why_lost(const RecordStats *stats);
