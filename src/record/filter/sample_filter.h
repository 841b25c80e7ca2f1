/* Leaves out the samples that fail their event's --filter, or come after its first `nr`, and counts
 * them. */
#pragma once

#include "base/error.h"
#include "perfdata/header.h"

typedef struct SampleFilter SampleFilter;

bool sample_filter_is_needed(const GPtrArray *specs);

/* `header` has the same events as `specs`, and is borrowed. */
SampleFilter *sample_filter_new(const GPtrArray *specs, const Header *header, GError **error);
void sample_filter_free(SampleFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampleFilter, sample_filter_free)

/* Removes samples from `records`, from offset `start` on. Several threads may call it at once. */
void sample_filter_apply(SampleFilter *filter, GByteArray *records, guint start);

/* Whether every event has had its `nr` samples. */
bool sample_filter_is_exhausted(const SampleFilter *filter);

/* Appends records that count the samples left out since the last call. */
void sample_filter_take_counts(SampleFilter *filter, GByteArray *out);
