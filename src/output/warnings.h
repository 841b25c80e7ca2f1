/* Telling the user what a pass over a recording could not use. */
#pragma once

#include "engine/session.h"

/* False if the recording is damaged, which is told even when `is_quiet`. */
bool warnings_tell(const Session *session, bool is_quiet);
void warnings_tell_of_losses(const Census *census);

/* The cause of lost samples, and in brackets what to do about it. */
const char *warnings_why_lost(const Census *census);
