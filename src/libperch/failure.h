/* Errors as the library's callers get them. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Frees `cause`. It is NULL, for a function to return. */
static inline void *hand_over_failure(GError *cause, char **error)
{
    /* Any further lines point at a terminal's column. */
    g_autoptr(GString) message = g_string_new(NULL);
    text_untrusted_bytes(message, cause->message,
                         strcspn(cause->message, error_has_caret(cause) ? "\n" : ""));
    if (error)
        *error = strdup(message->str);
    g_error_free(cause);
    return NULL;
}
