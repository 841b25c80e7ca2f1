/*
 * Copies Arm SPE packets from the AUX areas to the file. In a file, an AUXTRACE record's data
 * follows the record and is not counted in its size. In the queue it is counted, so that the record
 * can be handled like any other.
 */
#pragma once

#include "kernel/ring.h"
#include "perfdata/io/writer.h"

/* The first event that has a hardware trace; or NULL. */
const Event *aux_trace_event(const GPtrArray *events);

/* Adds the feature and the records that give readers the trace's type and its time conversion. */
void aux_trace_add_info(const GArray *rings, const GPtrArray *events, Writer *writer,
                        GByteArray *records);

/* Drains the AUX area up to a head that was read earlier. Returns the number of operations. */
u64 aux_trace_drain(Ring *ring, u32 index, u64 head, GByteArray *out);

/* As writer_add, for records that may include AUXTRACE records. */
bool aux_trace_write(Writer *writer, Bytes records, GError **error);
