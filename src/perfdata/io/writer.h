/* Writes a recording. Until writer_finish, a file reads as an unfinished one. */
#pragma once

#include "perfdata/auxtrace_abi.h"
#include "perfdata/header.h"

typedef struct Writer Writer;

typedef enum { FORM_FILE, FORM_PIPE } RecordingForm;

/* Level 0 turns compression off. The caller keeps ownership of `fd` and the events. */
Writer *writer_new(int fd, RecordingForm form, const GPtrArray *events, int compression_level);
void writer_free(Writer *writer);

/* Takes ownership of `payload`, which may be NULL. */
void writer_set_feature(Writer *writer, Feature feature, GBytes *payload);

/* Writes the header, the events and the features so far, so that they survive a crash. The pipe
 * form fails if an event's ids do not fit in a record. */
bool writer_begin(Writer *writer, GError **error);

/* Adds whole records, uncompressed. */
bool writer_add_plain(Writer *writer, Bytes records, GError **error);
/* Adds whole records from the kernel, compressed if the file is. Nothing is buffered. */
bool writer_add(Writer *writer, Bytes records, GError **error);

/* Adds an AUXTRACE record, and lists it in the index. Its data must follow, by writer_add_plain. */
bool writer_add_aux(Writer *writer, const AuxtraceBody *body, GError **error);

/* Updates the header's data size, so that other readers can read a file that is never finished. */
bool writer_checkpoint(Writer *writer, GError **error);

/* Completes a file. May be called again, after setting more features. */
bool writer_finish(Writer *writer, GError **error);

bool writer_compresses(const Writer *writer);
u64 writer_file_size(const Writer *writer);
/* How many times smaller compression has made the records. */
double writer_compression_ratio(const Writer *writer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)
