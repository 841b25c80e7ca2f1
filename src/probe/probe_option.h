/* The --probe option, "[FILE] POINT [ARGUMENT...]", whose probes last for one measurement. */
#pragma once

#include "base/error.h"
#include "probe/temporary.h"

/* Returns the path of the file that a spec starts with, and moves past it; or NULL. "./server
 * parse" and "libc.so.6:malloc" start with a file; "src/main.c:12" and "sleep seconds" do not. */
char *probe_take_file(const char **spec);

/* Without a FILE, probes `program` if that is given and has the function, and otherwise the kernel.
 * Returns the events in the syntax of -e. */
char *probe_option_add(TemporaryProbes *probes, const char *spec, const char *program,
                       MessageFunction *notify, GError **error);

typedef struct {
    const char *file, *spec;
    const char *terms, *modifiers; /* of its events, in the syntax of -e */
} TemporaryProbeSpec;

/* The same for a file that is known. Appends the events to a list. */
bool probe_option_add_in(TemporaryProbes *probes, const TemporaryProbeSpec *spec, GString *events,
                         MessageFunction *notify, GError **error);
