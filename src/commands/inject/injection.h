/* Checks a recording, and copies it with the changes that were asked for. */
#pragma once

#include "commands/inject/injection_options.h"
#include "engine/session.h"
#include "record/destination.h"

bool injection_run(Session *session, const InjectionOptions *options, const Destination *output,
                   GError **error);
