#include "libperch/failure.h"

#include "base/text.h"

#include <perch.h>

static enum perch_error_kind public_kind(ErrorKind kind)
{
    switch (kind) {
    case ERROR_INVALID:
        return PERCH_ERROR_INVALID;
    case ERROR_NOT_FOUND:
        return PERCH_ERROR_NOT_FOUND;
    case ERROR_PERMISSION:
        return PERCH_ERROR_PERMISSION;
    case ERROR_DAMAGED:
        return PERCH_ERROR_DAMAGED;
    case ERROR_UNSUPPORTED:
        return PERCH_ERROR_UNSUPPORTED;
    case ERROR_EXHAUSTED:
        return PERCH_ERROR_EXHAUSTED;
    case ERROR_SYSTEM:
        break;
    }
    return PERCH_ERROR_SYSTEM;
}

/* The kind is the byte after the message's NUL. So the message is still a plain string for free(),
 * and the library keeps no state. */
void *failure_to_caller(GError *cause, char **error)
{
    /* The lines after the first put a caret under a column, which suits only a terminal. */
    g_autoptr(GString) message = g_string_new(NULL);
    text_untrusted_bytes(message, cause->message,
                         strcspn(cause->message, error_has_caret(cause) ? "\n" : ""));
    text_char(message, '\0');
    text_char(message, (char)public_kind((ErrorKind)cause->code));
    if (error)
        *error = g_memdup2(message->str, message->len); /* GLib allocates with malloc */
    g_error_free(cause);
    return NULL;
}

enum perch_error_kind perch_error_kind(const char *error)
{
    return (enum perch_error_kind)error[strlen(error) + 1];
}
