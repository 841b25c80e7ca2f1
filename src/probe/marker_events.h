/* SDT markers in the lists of -e, as "sdt_PROVIDER:NAME" or "%NAME". Each becomes a temporary
 * probe, in the measured program or its libraries, or else in the files of the build-id cache. */
#pragma once

#include "base/error.h"
#include "probe/loaded_files.h"
#include "probe/temporary.h"

/* A quick test, which lets other lists skip the rest. */
bool marker_events_may_be_in(const char *list);

/* Returns the list, with the probes' events in place of the markers. */
char *marker_events_add(TemporaryProbes *probes, const char *list, LoadedFiles *files,
                        MessageFunction *notify, GError **error);
