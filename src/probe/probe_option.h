/* The --probe option, "[FILE] POINT [ARGUMENT...]", whose probes last for one measurement. */
#pragma once

#include "base/error.h"
#include "probe/temporary.h"

/* Without a FILE, probes `program` if that is given and has the function, and otherwise the kernel.
 * Returns the events in the syntax of -e. */
char *probe_option_add(TemporaryProbes *probes, const char *spec, const char *program,
                       MessageFunction *notify, GError **error);
