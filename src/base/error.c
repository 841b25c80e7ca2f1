#include "base/error.h"

#include "base/text.h"

#include <errno.h>

enum { SHOWN_AROUND_CARET = 48 };

#define ERROR_DOMAIN g_quark_from_static_string("perch")
#define CARET_DOMAIN g_quark_from_static_string("perch-caret")

static const struct {
    int cause;
    ErrorKind kind;
} errno_kinds[] = {
    {ENOENT, ERROR_NOT_FOUND},   {ENOTDIR, ERROR_NOT_FOUND},  {ESRCH, ERROR_NOT_FOUND},
    {EACCES, ERROR_PERMISSION},  {EPERM, ERROR_PERMISSION},   {EROFS, ERROR_PERMISSION},
    {ENODEV, ERROR_UNSUPPORTED}, {ENOSYS, ERROR_UNSUPPORTED}, {EOPNOTSUPP, ERROR_UNSUPPORTED},
    {EDQUOT, ERROR_EXHAUSTED},   {EFBIG, ERROR_EXHAUSTED},    {EMFILE, ERROR_EXHAUSTED},
    {ENFILE, ERROR_EXHAUSTED},   {ENOMEM, ERROR_EXHAUSTED},   {ENOSPC, ERROR_EXHAUSTED},
};

ErrorKind error_kind(int cause)
{
    for (size_t i = 0; i < G_N_ELEMENTS(errno_kinds); i++)
        if (errno_kinds[i].cause == cause)
            return errno_kinds[i].kind;
    return ERROR_SYSTEM;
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
    const GFileError code = (GFileError)(*error)->code;
    (*error)->domain = ERROR_DOMAIN;
    (*error)->code = ERROR_SYSTEM;
    for (size_t i = 0; i < G_N_ELEMENTS(errno_kinds); i++)
        if (code != G_FILE_ERROR_FAILED && code == g_file_error_from_errno(errno_kinds[i].cause))
            (*error)->code = (int)errno_kinds[i].kind;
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
    size_t start = saturating_subtract(offset, SHOWN_AROUND_CARET);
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
