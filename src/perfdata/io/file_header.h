/* The sections of a recording in file form: the header proper, the attrs and the features. */
#pragma once

#include "perfdata/header.h"

/* Sets the byte order and form from a recording's first 16 bytes; false if they are not its. */
bool header_identify(Header *header, Bytes start);

/* False if the events cannot be read, without which nothing else can. */
bool header_read_events(Header *header, int fd, u64 file_size, GError **error);

/* Reads every feature that is whole. False, with the place, if one is not. */
bool header_read_features(Header *header, int fd, u64 file_size, u64 *damage_offset);
/* Adds those that perch wrote before the records, for a file that has lost its end. False if there
 * are none. */
bool header_read_early_features(Header *header, int fd, u64 file_size);
