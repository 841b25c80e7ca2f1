/* Serializes what comes before and after a recording's records: header, attrs and features. */
#pragma once

#include "perfdata/header.h"

typedef struct {
    const GPtrArray *events;
    u32 attr_size;
    GBytes *features[FEATURE_COUNT];
    u64 placed_at[FEATURE_COUNT]; /* each feature's offset in the file; 0 if not written yet */
    u64 attrs_offset, data_offset, data_size;
} Preamble;

/* Sets the features that name the events and their groups. */
void preamble_init(Preamble *preamble, const GPtrArray *events);
void preamble_clear(Preamble *preamble);
void preamble_set_feature(Preamble *preamble, Feature feature, GBytes *payload);

/* All that comes before the records. The pipe form fails if an event's ids do not fit in a record.
 */
void preamble_pack_file(Preamble *preamble, GByteArray *out);
bool preamble_pack_pipe(const Preamble *preamble, GByteArray *out, GError **error);

/* The features that follow a file's records, and the final header. */
void preamble_pack_ending(const Preamble *preamble, GByteArray *out);
void preamble_pack_header(const Preamble *preamble, GByteArray *out);
