/* Every sample, in the layout of perf's `data convert --to-json`. */
#pragma once

#include "engine/session.h"
#include "fields/filter.h"
#include "ui/terminal.h"

/* Each sample also gets the Fields in `numbers`. Writes nothing, and returns false, if the filter
 * leaves no sample. */
bool samples_json_export(Session *session, const Filter *filter, const GPtrArray *numbers,
                         Terminal *terminal);
bool samples_json_write(Session *session, const Filter *filter, Terminal *terminal);
