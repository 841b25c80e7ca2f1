/* Writes a recording in file form. Until writer_finish, the file reads as an unfinished one. */
#pragma once

#include "format/header.h"

typedef struct Writer Writer;

/* Writes the header and the events at once. A level of 0 compresses nothing. `fd` stays the
 * caller's. */
Writer *writer_new(int fd, const GPtrArray *events, int compression_level, GError **error);
void writer_free(Writer *writer);

/* Whole records, as they are. */
bool writer_add_plain(Writer *writer, Bytes records, GError **error);
/* Whole records from the kernel, compressed if the file is. Nothing is held back. */
bool writer_add(Writer *writer, Bytes records, GError **error);

/* Takes over `payload`. */
void writer_set_feature(Writer *writer, Feature feature, GBytes *payload);
/* Writes the features and completes the header. May be called again, after setting more. */
bool writer_finish(Writer *writer, GError **error);

u64 writer_file_size(const Writer *writer);
/* How many times smaller compression has made the records. */
double writer_compression_ratio(const Writer *writer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)
