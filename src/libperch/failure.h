/* Errors as the library's callers get them. */
#pragma once

#include "base/error.h"

/* Stores the message of `cause` in *error and its kind in errno, frees it, and returns NULL. */
void *failure_to_caller(GError *cause, char **error);
