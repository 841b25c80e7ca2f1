#include "ui/short_name.h"

#include "base/intern.h"
#include "base/text.h"

enum { MOST_LEVELS_KEPT = 3, WIDEST_CONTEXT = 12, NARROWEST_HEAD = 4 };

static bool is_in_operator(const char *name, const char *at)
{
    while (at > name && strchr("<>=-", at[-1]))
        at--;
    const size_t length = strlen("operator");
    return (size_t)(at - name) >= length && strncmp(at - length, "operator", length) == 0;
}

/* A Rust name may start with "<Type as Trait>", which is not a list of template arguments. */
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

/* The names that have one short form. */
typedef struct NameList {
    const char *name;
    struct NameList *next;
} NameList;

struct ShortNames {
    const char *ellipsis;
    InternTable *all;     /* by name: its width */
    InternTable *grouped; /* by width: how many of `all` are in `alike` for it */
    InternTable *alike;   /* by width and short form: the head of a list */
    Arena arena;
};

ShortNames *short_names_new(const char *ellipsis)
{
    ShortNames *names = g_new(ShortNames, 1);
    *names = (ShortNames){.ellipsis = ellipsis,
                          .all = intern_table_new(sizeof(int)),
                          .grouped = intern_table_new(sizeof(guint)),
                          .alike = intern_table_new(sizeof(NameList))};
    return names;
}

void short_names_free(ShortNames *names)
{
    intern_table_free(names->all);
    intern_table_free(names->grouped);
    intern_table_free(names->alike);
    arena_clear(&names->arena);
    g_free(names);
}

void short_names_add(ShortNames *names, const char *name)
{
    int *width = intern(names->all, name, strlen(name));
    *width = *width ?: text_width(name);
}

static NameList *names_alike(ShortNames *names, const char *name, int width)
{
    g_autoptr(GString) key = g_string_new_len((const char *)&width, sizeof width);
    short_name_write(name, width, names->ellipsis, key);
    return intern(names->alike, key->str, key->len);
}

static void group_by_short_form(ShortNames *names, int width)
{
    const GPtrArray *all = intern_values(names->all);
    for (guint *done = intern(names->grouped, &width, sizeof width); *done < all->len; ++*done) {
        if (*(int *)all->pdata[*done] <= width)
            continue;
        const char *name = (const char *)intern_key(names->all, all->pdata[*done]).data;
        NameList *head = names_alike(names, name, width);
        head->next = arena_copy(&names->arena, &(NameList){.name = name, .next = head->next},
                                sizeof(NameList));
    }
}

/* The offset at which each of the other names first differs from `name`, sorted. */
static GArray *difference_offsets(const char *name, const NameList *alike)
{
    GArray *differences = ARRAY_OF(int);
    for (; alike; alike = alike->next) {
        int at = 0;
        while (name[at] && name[at] == alike->name[at])
            at++;
        if (name[at] != alike->name[at])
            g_array_append_val(differences, at);
    }
    g_array_sort(differences, compare_ints);
    return differences;
}

static bool is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static bool continues_character(char c)
{
    return ((u8)c & 0xc0) == 0x80;
}

/* Writes the word at each difference, with at most `context` bytes on either side. */
static void write_differences(const char *name, const GArray *differences, int context,
                              const char *ellipsis, GString *out)
{
    int written = 0;
    FOR_EACH(int, offset, differences) {
        int start = *offset, end = *offset + (name[*offset] != '\0');
        while (start > 0 && (continues_character(name[start]) ||
                             (*offset - start < context && is_in_word(name[start - 1]))))
            start--;
        while (continues_character(name[end]) ||
               (end - *offset <= context && is_in_word(name[end])))
            end++;
        text_add(out, start > written ? ellipsis : "");
        start = MAX(start, written);
        written = MAX(end, written);
        text_bytes(out, name + start, (size_t)(written - start));
    }
    text_add(out, name[written] ? ellipsis : "");
}

void short_names_write(ShortNames *names, const char *name, int width, GString *out)
{
    if (text_width(name) <= width)
        return text_add(out, name);
    short_names_add(names, name);
    group_by_short_form(names, width);
    g_autoptr(GArray) differences = difference_offsets(name, names_alike(names, name, width)->next);
    if (!differences->len)
        return short_name_write(name, width, names->ellipsis, out);
    g_autoptr(GString) tail = g_string_new(" ");
    for (int context = WIDEST_CONTEXT;; context /= 2) {
        write_differences(name, differences, context, names->ellipsis, g_string_truncate(tail, 1));
        if (!context || 3 * text_width(tail->str) <= 2 * width)
            break;
    }
    short_name_write(name, MAX(width - text_width(tail->str), NARROWEST_HEAD), names->ellipsis,
                     out);
    text_add(out, tail->str);
}
