/* Probes that last only as long as perch, however it ends. They have their own group, and a watcher
 * process removes whatever is left in that group once perch has exited. */
#pragma once

#include "probe/definition.h"

/* Removing more probes than this takes minutes. */
enum { MOST_TEMPORARY_PROBES = 1024 };

typedef struct TemporaryProbes TemporaryProbes;

/* Nothing is opened or started until a probe is added. */
TemporaryProbes *temporary_probes_new(void);
/* Removes the probes. Those whose events are still open are left to the watcher. */
void temporary_probes_free(TemporaryProbes *probes);

/* Adds a probe in the temporary group, in place of its own, and returns its "GROUP:EVENT". Adding
 * to an event again gives it another place. The first call forks, so it is cheapest before much
 * memory is in use. */
char *temporary_probes_add(TemporaryProbes *probes, const ProbeDefinition *definition,
                           GError **error);
/* The ProbeDefinitions added so far. */
const GArray *temporary_probes_added(const TemporaryProbes *probes);
