/* Standard output and standard error: the pager, progress and messages. */
#pragma once

#include "base/file/output_file.h"
#include "base/lock.h"

/* A zeroed Terminal is valid. */
typedef struct {
    bool avoids_pager;
    bool crops; /* drop the output after `lines_left` more lines */
    unsigned lines_left;
    bool has_written;
    int fd;
    OutputFile file; /* if it is redirected to one */
    GPid pager;
    int write_error;
    bool has_failed;
    /* The message about an input that changed while it was being read. Any thread may set it, once.
     * Output then stops, unless `is_live`: a traced program must not be able to end the trace. */
    char *_Atomic changed_input;
    bool is_live;
    pthread_mutex_t lock; /* guards the progress, which any thread may report */
    i64 progress_due;     /* in GLib's monotonic time */
    bool shows_progress;
} Terminal;

/* Sends the output to a file, or with NULL to standard error. An OUTPUT_GROWS file is published by
 * the first write, and any other by the caller. */
bool terminal_redirect(Terminal *terminal, const char *path, const OutputKind *kind,
                       OutputFlags flags, GError **error);

/* Writes and empties `text`, through a pager on a terminal. Returns false once writing has failed
 * or the reader has gone. */
bool terminal_write(Terminal *terminal, GString *text);
/* As terminal_write, but only once `text` is worth a system call. */
bool terminal_write_if_full(Terminal *terminal, GString *text);
/* Waits for the pager. Prints a message and returns false if output was lost, other than by a
 * closed pipe. */
bool terminal_close(Terminal *terminal);

/* The columns that text should fit in: those of the terminal, within reason. */
int terminal_width(const Terminal *terminal);

/* A ProgressFunction whose context is a Terminal. It shows nothing for quick work, or if standard
 * error is not a terminal. */
void terminal_progress(void *context, const char *task, double done);

/* Prints one line on standard error, escaped, as it may hold names from a recording. */
MessageFunction terminal_say;
/* `suffix` goes on the error's first line. */
void terminal_say_error(const GError *error, const char *suffix);
