/* Every sample, in the layout of perf's `data convert --to-json`. */
#pragma once

#include "engine/session.h"
#include "fields/filter.h"
#include "ui/terminal.h"

/* Writes nothing, and returns false, if the filter leaves no sample. */
bool samples_json_write(Session *session, const Filter *filter, Terminal *terminal);
