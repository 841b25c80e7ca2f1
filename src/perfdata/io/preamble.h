/* What a recording says before and after its records, as bytes. */
#pragma once

#include "perfdata/header.h"

typedef struct {
    const GPtrArray *events;
    u32 attr_size;
    GBytes *features[FEATURE_COUNT];
    u64 placed_at[FEATURE_COUNT]; /* where the file has each already; 0 if it has not */
    u64 attrs_offset, data_offset, data_size;
} Preamble;

/* Sets the features that name the events and their groups. */
void preamble_init(Preamble *preamble, const GPtrArray *events);
void preamble_clear(Preamble *preamble);
void preamble_set_feature(Preamble *preamble, Feature feature, GBytes *payload);

/* All that comes before the records. False if it will not fit the records of a pipe. */
void preamble_pack_file(Preamble *preamble, GByteArray *out);
bool preamble_pack_pipe(const Preamble *preamble, GByteArray *out, GError **error);

/* What follows a file's records, and the header that it then has. */
void preamble_pack_ending(const Preamble *preamble, GByteArray *out);
void preamble_pack_header(const Preamble *preamble, GByteArray *out);
