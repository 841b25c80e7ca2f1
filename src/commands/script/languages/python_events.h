/* The messages of python_messages.h that describe a recording. */
#pragma once

#include "engine/session.h"

void python_events_write(const Session *session, GString *out);
void python_syscalls_write(const Session *session, GString *out);
