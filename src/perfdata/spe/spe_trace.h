/*
 * Makes ordinary samples of a recording's SPE data, so that nothing above the reader knows of it.
 * The packets do not say whose they are, or on the recording's clock when; other records do.
 */
#pragma once

#include "perfdata/io/reader.h"

typedef struct SpeTrace SpeTrace;

/* NULL unless this AUXTRACE_INFO record is of SPE. Its event is given the fields of the samples. */
SpeTrace *spe_trace_new(const Header *header, const Record *info);
void spe_trace_free(SpeTrace *trace);
void spe_trace_rewind(SpeTrace *trace);

/* To be shown every record; and an AUXTRACE record's data, which it takes over. */
void spe_trace_hear(SpeTrace *trace, const Record *record);
void spe_trace_add(SpeTrace *trace, const Record *auxtrace, GBytes *packets);

/* The next sample that is ready. At the end of the recording, all are. */
bool spe_trace_next(SpeTrace *trace, bool has_ended, FramedRecord *next);

/* How many operations could not be decoded. */
u64 spe_trace_broken(const SpeTrace *trace);
