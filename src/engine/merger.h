/* Puts the records of many batches in time order. Records of one moment keep their order in the
 * file. */
#pragma once

#include "engine/sample_completion.h"
#include "engine/session.h"

typedef struct Merger Merger;

Merger *merger_new(Session *session, bool completes_samples);
void merger_free(Merger *merger);

/* Takes ownership of the batches' blocks. */
void merger_add(Merger *merger, const GArray *batches);

/* Fills `run` to about `most` records from before `horizon`. False if they ran out first. */
bool merger_take(Merger *merger, u64 horizon, guint most, RecordRun *run);
/* Call after the last record: adds the samples that still wait for a deferred call chain. */
void merger_finish(Merger *merger, RecordRun *run);
