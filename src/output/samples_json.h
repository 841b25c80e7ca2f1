/* Every sample, in the layout of perf's `data convert --to-json`. */
#pragma once

#include "engine/session.h"
#include "field/filter.h"
#include "output/terminal.h"

void samples_json_write(Session *session, const Filter *filter, Terminal *terminal);
