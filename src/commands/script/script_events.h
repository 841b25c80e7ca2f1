/* The messages of script_messages.h that describe a recording. */
#pragma once

#include "engine/session.h"

void script_events_write(const Session *session, GString *out);
void script_syscalls_write(const Session *session, GString *out);
