#include "probe/name_filter.h"

#include "base/error.h"

#include <fnmatch.h>

enum { LONGEST_FILTER = 4096 };

struct NameFilter {
    char sign; /* '!', '&' or '|'; 0 for a pattern */
    char *pattern;
    NameFilter *left, *right;
};

void name_filter_free(NameFilter *filter)
{
    g_clear_pointer(&filter->left, name_filter_free);
    g_clear_pointer(&filter->right, name_filter_free);
    g_free(filter->pattern);
    g_free(filter);
}

static NameFilter *node(NameFilter parts)
{
    return g_memdup2(&parts, sizeof parts);
}

static bool take(const char **at, char sign)
{
    *at += strspn(*at, " \t");
    return **at == sign && ++*at;
}

static NameFilter *parse_joined(const char **at, char sign);

static NameFilter *parse_term(const char **at)
{
    if (take(at, '!')) {
        NameFilter *inner = parse_term(at);
        return inner ? node((NameFilter){.sign = '!', .left = inner}) : NULL;
    }
    if (take(at, '(')) {
        g_autoptr(NameFilter) inner = parse_joined(at, '|');
        return inner && take(at, ')') ? g_steal_pointer(&inner) : NULL;
    }
    const char *start = *at;
    while (!strchr("&|()", **at))
        *at += 1 + (**at == '\\' && (*at)[1]);
    return *at > start
               ? node((NameFilter){.pattern = g_strchomp(g_strndup(start, (size_t)(*at - start)))})
               : NULL;
}

static NameFilter *parse_joined(const char **at, char sign)
{
    g_autoptr(NameFilter) left = sign == '|' ? parse_joined(at, '&') : parse_term(at);
    if (!left || !take(at, sign))
        return g_steal_pointer(&left);
    NameFilter *right = parse_joined(at, sign);
    return right
               ? node((NameFilter){
                     .sign = sign, .pattern = NULL, .left = g_steal_pointer(&left), .right = right})
               : NULL;
}

NameFilter *name_filter_parse(const char *text, GError **error)
{
    if (strlen(text) > LONGEST_FILTER)
        return fail_null(error, ERROR_INVALID, "a filter can have at most %d characters",
                         LONGEST_FILTER);
    const char *at = text;
    g_autoptr(NameFilter) filter = parse_joined(&at, '|');
    if (filter && !*at)
        return g_steal_pointer(&filter);
    error_set(error, ERROR_INVALID, "a filter is patterns joined with !, &, | and parentheses");
    error_point_at(error, text, (size_t)(at - text));
    return NULL;
}

static bool passes(const NameFilter *filter, const char *name, const char *with_group)
{
    switch (filter->sign) {
    case '!':
        return !passes(filter->left, name, with_group);
    case '&':
        return passes(filter->left, name, with_group) && passes(filter->right, name, with_group);
    case '|':
        return passes(filter->left, name, with_group) || passes(filter->right, name, with_group);
    default:
        return fnmatch(filter->pattern, strchr(filter->pattern, ':') ? with_group : name, 0) == 0;
    }
}

bool name_filter_passes(const NameFilter *filter, const char *name)
{
    return passes(filter, name, name);
}

bool name_filter_passes_event(const NameFilter *filter, const char *group, const char *event)
{
    g_autofree char *whole = g_strconcat(group, ":", event, NULL);
    return passes(filter, event, whole);
}
