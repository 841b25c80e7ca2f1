/* What -v says of a recording. Each function is silent unless the session has `explain`. */
#pragma once

#include "engine/session.h"

/* What is about to be read, and how. */
void explain_start(const Session *session);
/* What was read, where each binary's names came from, and why names or callers are missing. */
void explain_result(const Session *session);
