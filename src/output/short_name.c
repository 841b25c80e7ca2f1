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

/* What follows the first "::" that is in no brackets; or NULL. */
static const char *after_scope(const char *name)
{
    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (!depth && g_str_has_prefix(at, "::") && at[2])
            return at + 2;
        depth += *at == '(' || *at == '{' || (*at == '<' && !is_in_operator(name, at));
        depth -= depth && strchr(")}>", *at);
    }
    return NULL;
}

void short_name_write(const char *name, int width, const char *ellipsis, GString *out)
{
    g_autoptr(GString) text = g_string_new(name);
    for (int levels = MOST_LEVELS_KEPT; levels-- && text_width(text->str) > width;)
        write_levels(name, levels, ellipsis, g_string_truncate(text, 0));
    const char *start = text->str, *end = start + text->len;
    for (const char *inner;
         text_width(start) + (start > text->str) > width && (inner = after_scope(start));)
        start = inner;
    int excess = text_width(start) - width;
    if (excess < 0 && start > text->str)
        text_add(out, ellipsis);
    const bool is_cut = excess > 0 && width > 0;
    for (excess += is_cut; excess > 0 && end > start; excess -= text_char_width(end))
        end = g_utf8_prev_char(end);
    text_bytes(out, start, (size_t)(end - start));
    text_add(out, is_cut ? ellipsis : "");
}
