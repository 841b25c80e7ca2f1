/* The scan: cuts a recording into batches, and releases a batch only once the model has every
 * record that could affect it. Work goes in windows: scan, commit, run the workers. */
#pragma once

#include "engine/batch.h"
#include "engine/session.h"

typedef struct Source Source;

/* With `any_order`, a file that has no rounds is read twice rather than held in memory. */
Source *source_new(Session *session, bool any_order);
void source_free(Source *source);

/* Reads the next window. This changes neither the model nor the header, so workers may be
 * running. */
void source_scan(Source *source);

/*
 * Brings the model up to date, and appends the Batches that are now ready; the caller releases
 * their blocks. No worker may be running. False if these are the last.
 */
bool source_commit(Source *source, GArray *ready);

/* No record in a later batch is expected to be before this moment. */
u64 source_horizon(const Source *source);
