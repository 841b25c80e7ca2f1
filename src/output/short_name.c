#include "output/short_name.h"

#include "base/text.h"

enum { MOST_LEVELS_KEPT = 3 };

static bool is_in_operator(const char *name, const char *at)
{
    while (at > name && strchr("<>=-", at[-1]))
        at--;
    const size_t length = strlen("operator");
    return (size_t)(at - name) >= length && strncmp(at - length, "operator", length) == 0;
}

/* A Rust name may start with "<Type as Trait>", which is no list of arguments. */
static void write_levels(const char *name, int levels, const char *ellipsis, GString *out)
{
    int depth = 0;
    levels += *name == '<';
    for (const char *at = name; *at; at++) {
        const bool is_bracket = (*at == '<' || *at == '>') && !is_in_operator(name, at) &&
                                (at == name || at[-1] != '-');
        depth -= is_bracket && *at == '>' && depth;
        if (depth <= levels)
            text_char(out, *at);
        if (is_bracket && *at == '<' && depth++ == levels)
            text_add(out, ellipsis);
    }
}

static int char_width(const char *at)
{
    const gunichar c = g_utf8_get_char(at);
    return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

void short_name_write(const char *name, int width, const char *ellipsis, GString *out)
{
    g_autoptr(GString) text = g_string_new(name);
    for (int levels = MOST_LEVELS_KEPT; levels-- && text_width(text->str) > width;)
        write_levels(name, levels, ellipsis, g_string_truncate(text, 0));
    const char *start = text->str;
    for (const char *scope; text_width(start) > width && (scope = strstr(start, "::")) && scope[2];)
        start = scope + strlen("::");
    const char *end = text->str + text->len;
    const int excess = text_width(start) - width;
    const bool is_cut = excess > 0;
    for (int columns = excess + is_cut; columns > 0 && end > start; columns -= char_width(end))
        end = g_utf8_prev_char(end);
    text_bytes(out, start, (size_t)(end - start));
    if (is_cut && width > 0)
        text_add(out, ellipsis);
}
