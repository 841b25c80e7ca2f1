/*
 * Probes that last only as long as perch, however it ends. They have a group of their own, and a
 * watcher process removes whatever is left in it once perch has gone.
 */
#pragma once

#include "probe/definition.h"

typedef struct TemporaryProbes TemporaryProbes;

/* Nothing is opened or started until a probe is added. */
TemporaryProbes *temporary_probes_new(void);
/* Removes them. Those whose events are still open are left to the watcher. */
void temporary_probes_free(TemporaryProbes *probes);

/*
 * Adds a probe, in place of whose group comes the temporary one, and returns its "GROUP:EVENT".
 * Adding to an event again gives it another place. The first call forks, so it is cheapest before
 * much memory is in use.
 */
char *temporary_probes_add(TemporaryProbes *probes, const ProbeDefinition *definition,
                           GError **error);
/* The ProbeDefinitions so far. */
const GPtrArray *temporary_probes_added(const TemporaryProbes *probes);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TemporaryProbes, temporary_probes_free)
