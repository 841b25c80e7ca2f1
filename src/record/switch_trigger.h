/* --switch-output-event: events that are not recorded. At each of their samples, the kernel sends
 * perch the signal that switches the output. */
#pragma once

#include "events/event_list.h"
#include "kernel/target/measurement.h"

/* `text` is in the syntax of -e. */
bool switch_trigger_parse(const char *text, EventList *events, GError **error);

/* Opens those events on the target of a measurement that is attached, and has not started. Close
 * them even if this fails, and while the measurement still holds its signals. */
bool switch_trigger_open(Counters *trigger, GPtrArray *specs, const Measurement *measurement,
                         GError **error);
void switch_trigger_close(Counters *trigger);
