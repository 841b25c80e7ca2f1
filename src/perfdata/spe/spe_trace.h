/* Converts a recording's SPE data into ordinary samples, so that nothing above the reader deals
 * with it. The packets lack a thread and a time on the recording's clock, so those come from other
 * records. */
#pragma once

#include "perfdata/header.h"

typedef struct SpeTrace SpeTrace;

/* NULL unless this AUXTRACE_INFO record is for SPE. Sets the sample_type of the SPE event. */
SpeTrace *spe_trace_new(const Header *header, const Record *info);
void spe_trace_free(SpeTrace *trace);
void spe_trace_rewind(SpeTrace *trace);

/* Call the first for every record, and the second for the data of each AUXTRACE record, which it
 * takes ownership of. */
void spe_trace_observe(SpeTrace *trace, const Record *record);
void spe_trace_add(SpeTrace *trace, const Record *auxtrace, GBytes *packets);

/* The next sample that is ready. With `has_ended`, all are. */
bool spe_trace_next(SpeTrace *trace, bool has_ended, FramedRecord *next);

/* How many operations could not be decoded. */
u64 spe_trace_broken(const SpeTrace *trace);
