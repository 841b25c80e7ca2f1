/* Writes a recording. Until writer_finish, a file reads as an unfinished one. */
#pragma once

#include "perfdata/header.h"

typedef struct Writer Writer;

typedef enum { FORM_FILE, FORM_PIPE } RecordingForm;

/* A level of 0 compresses nothing. `fd` and the events stay the caller's. */
Writer *writer_new(int fd, RecordingForm form, const GPtrArray *events, int compression_level);
void writer_free(Writer *writer);

/* Takes over `payload`, which may be NULL. */
void writer_set_feature(Writer *writer, Feature feature, GBytes *payload);

/* Writes the header, the events, and the features so far, which thus survive whatever follows. */
bool writer_begin(Writer *writer, GError **error);

/* Whole records, as they are. */
bool writer_add_plain(Writer *writer, Bytes records, GError **error);
/* Whole records from the kernel, compressed if the file is. Nothing is held back. */
bool writer_add(Writer *writer, Bytes records, GError **error);

/* An AUXTRACE record, whose size here includes its data. It is never compressed, and is listed in
 * an index, by which other readers find it. */
bool writer_add_aux(Writer *writer, const Record *record, GError **error);

/* Lets other readers find the records so far, should the file never be finished. */
bool writer_checkpoint(Writer *writer, GError **error);

/* Completes a file. May be called again, after setting more features. */
bool writer_finish(Writer *writer, GError **error);

bool writer_compresses(const Writer *writer);
u64 writer_file_size(const Writer *writer);
/* How many times smaller compression has made the records. */
double writer_compression_ratio(const Writer *writer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)
