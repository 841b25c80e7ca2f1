/* What a recording must say about its hardware trace before the trace begins. */
#pragma once

#include "perfdata/io/writer.h"
#include "record/auxtrace/aux_reader.h"

/* Adds the feature, and appends the records of the clock, the trace and the events' ids. */
bool trace_info_add(const AuxReader *reader, const GArray *rings, Writer *writer,
                    GByteArray *records, GError **error);
