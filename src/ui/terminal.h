/* Standard output and error as a person meets them: the pager, progress, and messages. */
#pragma once

#include "base/file/output_file.h"
#include "base/lock.h"

/* Zeroed, it is ready. */
typedef struct {
    bool avoids_pager;
    bool crops; /* what comes after so many more lines */
    unsigned lines_left;
    bool has_written;
    int fd;
    OutputFile file; /* if it is redirected to one */
    GPid pager;
    int write_error;
    bool has_failed;
    /* Says which input changed while it was being read. Any thread may set it, once. Nothing more
     * is then written, unless it is live: no program that is being traced may end the trace. */
    char *_Atomic changed_input;
    bool is_live;
    pthread_mutex_t lock; /* over the progress, of which any thread may tell */
    i64 progress_due;     /* in GLib's monotonic time */
    bool shows_progress;
} Terminal;

/* Sends the output to a file, or with NULL to standard error. One that grows is published by the
 * first write, or else by the caller. */
bool terminal_redirect(Terminal *terminal, const char *path, const OutputKind *kind,
                       OutputFlags flags, GError **error);

/* Writes and empties `text`, through a pager if a person is reading. False once nobody is. */
bool terminal_write(Terminal *terminal, GString *text);
/* The same, if there is enough to be worth a system call. */
bool terminal_write_if_full(Terminal *terminal, GString *text);
/* Waits for the pager. False, with a message, if output was lost, unless its reader left. */
bool terminal_close(Terminal *terminal);

/* A ProgressFunction over a Terminal. It shows nothing for quick work, or where standard error is
 * not a terminal.
 */
void terminal_progress(void *context, const char *task, double done);

/* One line on standard error. Names from recordings may be in it, so it is made safe to print. */
Teller terminal_say;
/* `suffix` goes on the error's first line. */
void terminal_say_error(const GError *error, const char *suffix);
