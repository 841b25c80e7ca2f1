/*
 * Arm SPE's packets, on their way from the AUX areas to the file. In a file, an AUXTRACE record's
 * data follows it and is not counted in its size. On the way it is, so that it is a record like any
 * other.
 */
#pragma once

#include "kernel/ring.h"
#include "perfdata/io/writer.h"

/* The first that is traced; or NULL. */
const Event *aux_trace_event(const GPtrArray *events);

/* Tells readers what the data is, and how to tell its time. */
void aux_trace_add_info(const GArray *rings, const GPtrArray *events, Writer *writer,
                        GByteArray *records);

/* Takes the ring's data, up to a head that was read earlier. Returns the number of operations. */
u64 aux_trace_drain(Ring *ring, u32 index, u64 head, GByteArray *out);

/* As writer_add, for records that may have such among them. */
bool aux_trace_write(Writer *writer, Bytes records, GError **error);
