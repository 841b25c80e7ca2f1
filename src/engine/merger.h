/* Puts the records of many batches in time order. Records of one moment keep their order in the
 * file. */
#pragma once

#include "engine/sample_completion.h"

typedef struct Merger Merger;

/* Takes over `completer`, which may be NULL. */
Merger *merger_new(const Header *header, SampleCompleter *completer);
void merger_free(Merger *merger);

/* Takes over the batches' blocks. */
void merger_add(Merger *merger, const GArray *batches);

/* Fills `parcel` to about `most` records, of those up to `horizon`. False if it ran out first. */
bool merger_take(Merger *merger, u64 horizon, guint most, Parcel *parcel);
/* Once every record has been taken, adds what was still waiting for others. */
void merger_finish(Merger *merger, Parcel *parcel);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merger, merger_free)
