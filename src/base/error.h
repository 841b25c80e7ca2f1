/* Errors are sentences for the user: they name the cause and, where there is one, the next step. */
#pragma once

#include "base/types.h"

void error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An error's code. One that points has lines after its first, which are safe to print. The last is
 * for a caller that has somewhere else to look. */
enum { ERROR_PLAIN, ERROR_POINTS, ERROR_NOT_FOUND };

/* Adds what the user typed, with a caret beneath the byte at `offset`. */
void error_point_at(GError **error, const char *typed, size_t offset);

/* How work that goes on tells the user of something: one line, as for printf. */
typedef void Teller(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* `done` is from 0 to 1, or negative if unknown. A NULL task says that the work has ended. */
typedef void ProgressFunction(void *context, const char *task, double done);

/* For --quiet. */
Teller tell_nobody;

/* Sets the error and is false, so that a function can `return fail(error, ...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_null(...) (error_set(__VA_ARGS__), NULL)
