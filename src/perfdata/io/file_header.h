/* The sections of a recording in file form: the header proper, the attrs and the features. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/io/input_file.h"

/* Sets the byte order and form from a recording's first 16 bytes. Returns false if they are not
 * perf.data's. */
bool header_identify(Header *header, Bytes start);

/* Reads the attrs and their ids, without which nothing else can be read. */
bool header_read_events(Header *header, const InputFile *file, GError **error);

/* Reads every intact feature. If one is damaged, returns false with its offset. */
bool header_read_features(Header *header, const InputFile *file, u64 *damage_offset);
/* For a file that has lost its end: adds the features that perch wrote before the records. Returns
 * false if there are none. */
bool header_read_early_features(Header *header, const InputFile *file);
