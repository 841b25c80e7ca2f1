/* Reads the records of a recording in file, directory or pipe form, in file order, decompressed. */
#pragma once

#include "perfdata/auxtrace/aux_index.h"
#include "perfdata/io/framer.h"

typedef struct Reader Reader;

/* The first thing found wrong with a recording. */
typedef struct {
    const char *what; /* NULL: nothing */
    const char *path;
    u64 offset;
} Damage;

/* "-" is standard input. Without `force`, the file must belong to this user or to root. */
Reader *reader_open(const char *path, bool force, GError **error);
/* As reader_open, but the file need have no events, as one of scheduler statistics has none. */
Reader *reader_open_without_events(const char *path, bool force, GError **error);
/* The recording in an open file, which messages call `name`. */
Reader *reader_open_descriptor(int fd, const char *name, GError **error);
void reader_free(Reader *reader);

const Header *reader_header(const Reader *reader);
/* For adding the events of synthesized samples. */
Header *reader_header_to_extend(Reader *reader);
const char *reader_path(const Reader *reader);
/* The descriptor of the first file. The reader owns it. */
int reader_descriptor(const Reader *reader);
bool reader_is_directory(const Reader *reader);

/* False at the end of the records, or where damage hides the rest. */
bool reader_next(Reader *reader, FramedRecord *next);

/* What the next records come from, for a caller that takes samples from it directly, or splits it.
 * NULL while they must go through reader_next. */
Framer *reader_framer(Reader *reader);

/* Whether the record just read adds to the header, and adding it. These are separate so that the
 * caller can wait until no other thread is using the header. reader_open has already added the
 * records before a pipe's first sample. */
bool reader_header_is_behind(const Reader *reader);
void reader_update_header(Reader *reader);

bool reader_can_rewind(const Reader *reader);
void reader_rewind(Reader *reader);

/* From 0 to 1; negative if the length is unknown. */
double reader_progress(const Reader *reader);
const Damage *reader_damage(Reader *reader);
/* Notes that records could not be read again from their file. */
void reader_note_failure(Reader *reader);
/* Whether a file has shrunk or been overwritten since it was opened. */
bool reader_has_changed(const Reader *reader);

/* NULL unless there is one. It is complete once the records have ended. */
const AuxIndex *reader_instruction_trace(const Reader *reader);
/* Whether the AUX data is Arm SPE's. It is decoded into samples, which arrive later than their
 * rounds. */
bool reader_decodes_spe(const Reader *reader);
void reader_skip_trace(Reader *reader);
u64 reader_broken_operations(const Reader *reader);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)
