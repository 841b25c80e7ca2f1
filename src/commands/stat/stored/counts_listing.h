/* What `script` shows of a recording of `stat record`: every reading, as it was stored. */
#pragma once

#include "cli/command.h"
#include "perfdata/io/reader.h"

bool counts_listing_write(Invocation *invocation, Reader *reader, GError **error);
