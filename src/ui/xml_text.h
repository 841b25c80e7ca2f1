/* Text inside XML. */
#pragma once

#include "base/text.h"

/* `text` must be printable, but for newlines. XML has no way at all to write U+FFFE and U+FFFF. */
static inline void xml_text_write(GString *out, const char *text)
{
    g_autofree char *markup = g_markup_escape_text(text, -1);
    g_autoptr(GString) escaped = g_string_new(markup);
    g_string_replace(escaped, "\xef\xbf\xbe", "\\xef\\xbf\\xbe", 0);
    g_string_replace(escaped, "\xef\xbf\xbf", "\\xef\\xbf\\xbf", 0);
    text_add(out, escaped->str);
}
