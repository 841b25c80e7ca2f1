/* Errors are sentences for the user: they name the cause and, where there is one, the next step. */
#pragma once

#include "base/types.h"

void error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets the error and is false, so that a function can `return fail(error, ...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_null(...) (error_set(__VA_ARGS__), NULL)
