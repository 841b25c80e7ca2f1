#include "probe/point.h"

#include "base/text.h"
#include "probe/definition.h"
#include "symbols/demangle.h"

#define SPACES " \t\n"
#define NAME_ENDS SPACES ":+%;@"

void probe_point_clear(ProbePoint *point)
{
    g_free(point->group);
    g_free(point->event);
    g_free(point->name);
    g_free(point->qualifier);
    g_free(point->line_pattern);
    g_strfreev(point->arguments);
}

static bool ends_name(const char *at)
{
    return strchr(NAME_ENDS, *at) && !g_str_has_prefix(at, "::");
}

/* The length of `name` if the text starts with it as a whole word; else 0. */
static size_t whole_prefix(const char *text, const char *name)
{
    const size_t length = name && *name == *text ? strlen(name) : 0;
    return length && strncmp(text, name, length) == 0 && ends_name(text + length) ? length : 0;
}

static size_t name_length(const FunctionCopy *function, const char *text)
{
    const bool has_parameters = *text == *function->name &&
                                g_str_has_prefix(text, function->name) &&
                                text[strlen(function->name)] == '(';
    g_autofree char *signature = has_parameters ? demangle(function->raw, true) : NULL;
    if (signature && strstr(signature, " [clone "))
        *strstr(signature, " [clone ") = '\0';
    return whole_prefix(text, signature ?: function->name) ?: whole_prefix(text, function->raw);
}

bool function_is_called(const FunctionCopy *function, const char *name)
{
    const size_t length = name_length(function, name);
    return length && !name[length];
}

/* Takes the text up to one of `ends`, except inside "::" or after a backslash. */
static char *take_word(const char **at, const char *ends)
{
    GString *word = g_string_new(NULL);
    for (const char *c = *at;; c++) {
        if (g_str_has_prefix(c, "::"))
            g_string_append_c(word, *c++);
        else if (c[0] == '\\' && c[1])
            c++;
        else if (strchr(ends, *c)) {
            *at = c;
            return g_string_free(word, false);
        }
        g_string_append_c(word, *c);
    }
}

static char *take_name(const char **at, const Program *program)
{
    const char *start = *at, *quote = **at == '"' ? strchr(start + 1, '"') : NULL;
    if (quote) {
        *at = quote + 1;
        return g_strndup(start + 1, (size_t)(quote - start - 1));
    }
    size_t longest = 0;
    for (guint i = 0; program && i < program->functions->len; i++) {
        const size_t length =
            name_length(&g_array_index(program->functions, FunctionCopy, i), start);
        longest = MAX(longest, length);
    }
    *at += longest;
    return longest ? g_strndup(start, longest) : take_word(at, NAME_ENDS);
}

static bool check_name(const char *name, GError **error)
{
    return !name ||
           (*name && !g_ascii_isdigit(*name) && !name[strspn(name, NAME_CHARACTERS)] &&
            strlen(name) <= LONGEST_PROBE_NAME) ||
           fail(error, ERROR_INVALID,
                "'%s' cannot name an event or a group (use up to %d letters, digits and '_', and "
                "start with no digit)",
                name, LONGEST_PROBE_NAME);
}

static bool take_event_name(ProbePoint *point, const char **at, GError **error)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(?:([\\w.-]*):)?(?!operator=)([\\w.-]*)=", *at, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 4)
        return true;
    point->group = *parts[1] ? g_strdup(parts[1]) : NULL;
    point->event = g_strdup(parts[2]);
    *at += strlen(*at) - strlen(parts[3]);
    return check_name(point->group, error) && check_name(point->event, error);
}

static bool take_number(const char **at, unsigned base, u64 *number)
{
    char *end;
    if (!g_ascii_isdigit(**at))
        return false;
    *number = g_ascii_strtoull(*at, &end, base);
    *at = end;
    return *number <= G_MAXINT32;
}

static bool take_lines(ProbePoint *point, const char **at)
{
    u64 first, other = 0;
    if (!take_number(at, 10, &first))
        return false;
    const int sign = **at == '+' || **at == '-' ? *(*at)++ : '\0';
    point->has_line = true;
    point->line = (u32)first;
    if (sign && !take_number(at, 10, &other))
        return false;
    point->last_line = (u32)(sign == '+' ? first + other - 1 : other);
    return !sign || (sign == '+' ? other > 0 : other >= first);
}

static bool take_suffix(ProbePoint *point, const char **at)
{
    switch (*(*at)++) {
    case '@':
        *at += **at == '@';
        return !point->qualifier && *(point->qualifier = take_word(at, NAME_ENDS));
    case ':':
        return take_lines(point, at);
    case '+':
        return (point->has_offset = take_number(at, 0, &point->offset));
    case ';':
        return !point->line_pattern && *(point->line_pattern = take_word(at, SPACES));
    case '%':
        point->is_return = g_str_has_prefix(*at, "return");
        *at += point->is_return ? strlen("return") : 0;
        return point->is_return;
    default:
        return false;
    }
}

static bool take_place(ProbePoint *point, const char **at, const Program *program, GError **error)
{
    point->is_marker =
        **at == '%' || g_regex_match_simple("^sdt_[^\\s:]+:[^\\d:]", *at, G_REGEX_RAW, 0);
    if (point->is_marker) {
        *at += **at == '%';
        point->name = take_word(at, SPACES);
        return true;
    }
    point->name = take_name(at, program);
    if (!*point->name)
        return fail(error, ERROR_INVALID, "a function or a source file is missing");
    /* perf needs a version's '@' to be escaped, so accept that form too. */
    char *version = strchr(point->name, '@');
    if (version) {
        point->qualifier = g_strdup(version + strspn(version, "@"));
        *version = '\0';
    }
    for (const char *start; !strchr(SPACES, *(start = *at));) {
        if (!take_suffix(point, at)) {
            *at = start;
            return fail(error, ERROR_INVALID,
                        "after a name come @FILE, :LINE, +OFFSET, %%return or ;PATTERN");
        }
    }
    return point->is_return + point->has_offset + point->has_line + !!point->line_pattern <= 1 ||
           fail(error, ERROR_INVALID, "give only one of :LINE, +OFFSET, %%return and ;PATTERN");
}

bool probe_point_parse(ProbePoint *point, const char *text, const Program *program, GError **error)
{
    *point = (ProbePoint){0};
    const char *at = text + strspn(text, SPACES);
    if (!take_event_name(point, &at, error))
        return false;
    if (!take_place(point, &at, program, error)) {
        error_point_at(error, text, (size_t)(at - text));
        return false;
    }
    g_autofree char *rest = g_strstrip(g_strdup(at));
    point->arguments = g_regex_split_simple("\\s+", rest, G_REGEX_RAW, 0);
    return true;
}
