#include "base/error.h"

#include "base/text.h"

enum { SHOWN_AROUND_CARET = 48 };

void error_set(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(g_quark_from_static_string("perch"), ERROR_PLAIN,
                                                format, arguments));
    va_end(arguments);
}

void error_point_at(GError **error, const char *typed, size_t offset)
{
    if (!error || (*error)->code == ERROR_POINTS)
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
    (*error)->code = ERROR_POINTS;
}

void tell_nobody(G_GNUC_UNUSED const char *format, ...)
{
}
