#include "base/error.h"

#include "base/text.h"

#include <errno.h>

enum { SHOWN_AROUND_CARET = 48 };

#define ERROR_DOMAIN g_quark_from_static_string("perch")
#define CARET_DOMAIN g_quark_from_static_string("perch-caret")

ErrorKind error_kind(int cause)
{
    switch (cause) {
    case ENOENT:
    case ENOTDIR:
    case ESRCH:
        return ERROR_NOT_FOUND;
    case EACCES:
    case EPERM:
    case EROFS:
        return ERROR_PERMISSION;
    case ENODEV:
    case ENOSYS:
    case EOPNOTSUPP:
        return ERROR_UNSUPPORTED;
    case EDQUOT:
    case EFBIG:
    case EMFILE:
    case ENFILE:
    case ENOMEM:
    case ENOSPC:
        return ERROR_EXHAUSTED;
    default:
        return ERROR_SYSTEM;
    }
}

void error_set(GError **error, ErrorKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(ERROR_DOMAIN, (int)kind, format, arguments));
    va_end(arguments);
}

bool error_from_glib(GError **error)
{
    if (!error)
        return false;
    const int code = (*error)->code;
    (*error)->domain = ERROR_DOMAIN;
    (*error)->code = code == G_FILE_ERROR_NOENT || code == G_FILE_ERROR_NOTDIR ? ERROR_NOT_FOUND
                     : code == G_FILE_ERROR_ACCES || code == G_FILE_ERROR_PERM ? ERROR_PERMISSION
                                                                               : ERROR_SYSTEM;
    return false;
}

bool error_has_caret(const GError *error)
{
    return error->domain == CARET_DOMAIN;
}

void error_point_at(GError **error, const char *typed, size_t offset)
{
    if (!error || error_has_caret(*error))
        return;
    size_t start = offset - MIN(offset, SHOWN_AROUND_CARET);
    size_t rest = strnlen(typed + offset, SHOWN_AROUND_CARET);
    g_autoptr(GString) line = g_string_new(start ? "  ..." : "  ");
    text_untrusted_bytes(line, typed + start, offset - start);
    int column = text_width(line->str);
    text_untrusted_bytes(line, typed + offset, rest);

    GString *message = g_string_new(NULL);
    text_untrusted(message, (*error)->message);
    g_string_append_printf(message, "\n%s%s\n%*s^", line->str, typed[offset + rest] ? "..." : "",
                           column, "");
    g_free((*error)->message);
    (*error)->message = g_string_free(message, false);
    (*error)->domain = CARET_DOMAIN;
}

void message_discard(G_GNUC_UNUSED const char *format, ...)
{
}
