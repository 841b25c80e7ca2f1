/* Telling the user what a pass over a recording could not use. */
#pragma once

#include "engine/session.h"

/* Lines that are safe to print. With `is_quiet`, only those of damage. */
GPtrArray *warnings_list(const Session *session, bool is_quiet);

/* Prints them. False if the recording is damaged. */
bool warnings_tell(const Session *session, bool is_quiet);
void warnings_tell_of_losses(const Census *census);

/* The cause of lost samples, and in brackets what to do about it. */
const char *warnings_why_lost(const Census *census);
