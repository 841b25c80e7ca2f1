/*
 * The flight recorder's side records. They wait here and not in the file, so that those that no
 * sample needs any more can be dropped.
 */
#pragma once

#include "perfdata/event.h"
#include "perfdata/record.h"

/* The ring reader's notes, which go through the queue among the records and never reach a file. */

/* Of a record that is in an overwritten ring. */
void backlog_note_sample(GByteArray *out, const Record *record, const Event *event);
/* Either of these follows them all. The second says that the rings are about to be drained. */
void backlog_note_end_of_samples(GByteArray *out);
void backlog_note_release(GByteArray *out);

typedef struct Backlog Backlog;

/* `first` gives the layout of side records. It has times and thread ids. */
Backlog *backlog_new(const Event *first);
void backlog_free(Backlog *backlog);

/* Tells it of records that are in the file already. */
void backlog_add_written(Backlog *backlog, Bytes records);

/* Returns the records that are for the file now, which last until the next call. */
Bytes backlog_filter(Backlog *backlog, Bytes records);

/* If that has dropped any, gives those that are left, and the time up to which none is still to
 * come. */
bool backlog_was_pruned(const Backlog *backlog, Bytes *left, u64 *settled);
