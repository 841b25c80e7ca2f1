/* --probe: "[FILE] POINT [ARGUMENT...]", for as long as one measurement. */
#pragma once

#include "base/error.h"
#include "probe/temporary.h"

/* With no file it is in `program`, if that is given and has it, and else in the kernel. Returns the
 * events, as -e takes them. */
char *probe_option_add(TemporaryProbes *probes, const char *spec, const char *program, Teller *tell,
                       GError **error);
