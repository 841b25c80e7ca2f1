/* The two things about a sample that depend on the records around it, and so need them in order. */
#pragma once

#include "engine/batch.h"
#include "events/record_stats.h"

/* Deliveries, with references to whatever they point into. */
typedef struct {
    GArray *deliveries;
    GPtrArray *blocks;
} Parcel;

typedef struct SampleCompleter SampleCompleter;

/* Whether the recording has counter values in its samples, or call chains that come later. */
bool sample_completion_is_needed(const Header *header);

SampleCompleter *sample_completer_new(const Header *header, RecordStats *stats);
void sample_completer_free(SampleCompleter *completer);

/* Adds what a record comes to: itself, a sample for each counter that moved, or nothing yet. */
void sample_completer_add(SampleCompleter *completer, const Delivery *delivery, Parcel *parcel);
/* Adds the samples whose chains never came. */
void sample_completer_finish(SampleCompleter *completer, Parcel *parcel);
