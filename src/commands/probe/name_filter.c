#include "commands/probe/name_filter.h"

#include "base/error.h"

#include <fnmatch.h>

enum { LONGEST_FILTER = 4096 };

/* A filter is short, so it is evaluated as it is parsed. */
typedef struct {
    const char *at;
    const char *name, *with_group;
    bool is_malformed; /* `at` then stays at the mistake */
} FilterParser;

static bool take(FilterParser *parser, char sign)
{
    if (parser->is_malformed)
        return false;
    parser->at += strspn(parser->at, " \t");
    return *parser->at == sign && ++parser->at;
}

static bool evaluate_or(FilterParser *parser);

static bool evaluate_term(FilterParser *parser)
{
    if (take(parser, '!'))
        return !evaluate_term(parser);
    if (take(parser, '(')) {
        const bool passes = evaluate_or(parser);
        parser->is_malformed = !take(parser, ')');
        return passes;
    }
    const char *start = parser->at;
    while (!strchr("&|()", *parser->at))
        parser->at += 1 + (parser->at[0] == '\\' && parser->at[1]);
    parser->is_malformed = parser->at == start;
    g_autofree char *pattern = g_strchomp(g_strndup(start, (size_t)(parser->at - start)));
    return fnmatch(pattern, strchr(pattern, ':') ? parser->with_group : parser->name, 0) == 0;
}

static bool evaluate_and(FilterParser *parser)
{
    bool passes = evaluate_term(parser);
    while (take(parser, '&'))
        passes &= evaluate_term(parser);
    return passes;
}

static bool evaluate_or(FilterParser *parser)
{
    bool passes = evaluate_and(parser);
    while (take(parser, '|'))
        passes |= evaluate_and(parser);
    return passes;
}

bool name_filter_check(const char *filter, GError **error)
{
    if (strlen(filter) > LONGEST_FILTER)
        return fail(error, ERROR_INVALID, "a filter can have at most %d characters",
                    LONGEST_FILTER);
    FilterParser parser = {.at = filter, .name = "", .with_group = ""};
    evaluate_or(&parser);
    if (!parser.is_malformed && !*parser.at)
        return true;
    error_set(error, ERROR_INVALID, "a filter is patterns joined with !, &, | and parentheses");
    error_point_at(error, filter, (size_t)(parser.at - filter));
    return false;
}

bool name_filter_passes(const char *filter, const char *group, const char *name)
{
    g_autofree char *whole = group ? g_strconcat(group, ":", name, NULL) : NULL;
    return evaluate_or(&(FilterParser){.at = filter, .name = name, .with_group = whole ?: name});
}
