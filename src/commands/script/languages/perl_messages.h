/*
 * A recording as perl/Perch/Messages.pm reads it, in the terms of Perl's `unpack`. A batch is
 * `L/a`, and holds messages that are `L/a` too. Each starts with its kind, `N`. Below, S is `L/a`.
 *
 *   0 ready   nothing; it follows the first events
 *   1 event   L index, S attr, S tracepoint. That holds: S name, L/(S name, a type) fields,
 *             L/(S field, C are flags, S separator, S pairs of S value and S word) tables
 *   2 frame   Q key, S binary, Q start, Q end, l binding, (S)* functions
 *   3 + an event's index, for its samples:
 *             N the offset of the chain, L context,
 *             unless the context is 0: l cpu, Q secs, L nsecs, l pid, Z* comm, and the fields;
 *             S chain, S record, S sample, S raw
 *
 * A field's type is q or Q for a number, s for a string, or a for an array, which is Q S. What is
 * unknown is empty.
 */
#pragma once

#include "commands/script/languages/script_writer.h"

extern const ScriptEncoding perl_encoding;
