/* An error has a kind, and a sentence for the user that names the cause and, where there is one,
 * the next step. */
#pragma once

#include "base/types.h"

/* An error's code. libperch passes it on. */
typedef enum {
    ERROR_INVALID,     /* what was typed or passed is wrong */
    ERROR_NOT_FOUND,   /* no such file, process, event or function */
    ERROR_PERMISSION,  /* refused by the kernel, or by perch's rules on whose files it trusts */
    ERROR_DAMAGED,     /* a file is cut short, is of another kind, or changed while it was read */
    ERROR_UNSUPPORTED, /* the machine, the recording or this build lacks what is needed */
    ERROR_EXHAUSTED,   /* out of memory, disk or descriptors, or past a limit */
    ERROR_SYSTEM,      /* any other failure of a system call or of another program */
} ErrorKind;

/* The kind that an errno stands for. */
ErrorKind error_kind(int cause);

void error_set(GError **error, ErrorKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Gives a kind to the G_FILE_ERROR that a GLib call has just set. Returns false. */
bool error_from_glib(GError **error);

/* Adds what the user typed, with a caret beneath the byte at `offset`. */
void error_point_at(GError **error, const char *typed, size_t offset);
/* Whether error_point_at has added its lines. They are already safe to print. */
bool error_has_caret(const GError *error);

/* Shows the user one line, as for printf, while the work goes on. */
typedef void MessageFunction(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* `done` is from 0 to 1, or negative if unknown. A NULL task means that the work has ended. */
typedef void ProgressFunction(void *context, const char *task, double done);

/* Discards the message, for --quiet. */
MessageFunction message_discard;

/* Sets the error and evaluates to false, so that a function can `return fail(error, kind, ...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_null(...) (error_set(__VA_ARGS__), NULL)
