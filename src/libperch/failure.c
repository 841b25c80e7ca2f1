#include "libperch/failure.h"

#include "base/text.h"

#include <errno.h>

static const int errno_of_kind[] = {
    [ERROR_INVALID] = EINVAL,  [ERROR_NOT_FOUND] = ENOENT,    [ERROR_PERMISSION] = EACCES,
    [ERROR_DAMAGED] = EBADMSG, [ERROR_UNSUPPORTED] = ENOTSUP, [ERROR_EXHAUSTED] = ENOSPC,
    [ERROR_SYSTEM] = EIO,
};

void *failure_to_caller(GError *cause, char **error)
{
    const ErrorKind kind = (ErrorKind)cause->code;
    /* The lines after the first put a caret under a column, which suits only a terminal. */
    if (error_has_caret(cause))
        cause->message[strcspn(cause->message, "\n")] = '\0';
    if (error)
        *error = text_dup_printable(cause->message); /* GLib allocates with malloc */
    g_error_free(cause);
    errno = errno_of_kind[kind];
    return NULL;
}
