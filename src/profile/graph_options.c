#include "profile/graph_options.h"

#include "base/error.h"

/* The index of the first word that starts with `start`, or -1. The list ends with NULL. */
static int find_word(const char *start, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (g_str_has_prefix(words[i], start))
            return i;
    return -1;
}

#define FIND(start, ...) find_word(start, (const char *const[]){__VA_ARGS__, NULL})

static bool parse_word(GraphOptions *options, const char *word)
{
    int found;
    if ((found = FIND(word, "graph", "fractal", "flat", "folded", "none")) >= 0) {
        options->type = (unsigned)found;
    } else if ((found = FIND(word, "caller", "callee")) >= 0) {
        options->order = ORDER_CALLER + (unsigned)found;
    } else if ((found = FIND(word, "function", "address", "srcline")) >= 0) {
        options->key = (unsigned)found;
        options->has_key = true;
    } else if ((found = FIND(word, "percent", "period", "count")) >= 0) {
        options->value = (unsigned)found;
    } else if ((found = FIND(word, "branch")) >= 0) {
        options->wants_branches = true;
    }
    return found >= 0;
}

bool graph_options_parse(GraphOptions *options, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    unsigned numbers = 0;
    for (char **word = words; *word; word++) {
        if (!*g_strstrip(*word) || parse_word(options, *word))
            continue;
        char *end;
        double number = g_ascii_strtod(*word, &end);
        if (end == *word || (*end && !str_equal(end, "%")) || !(number >= 0 && number <= G_MAXINT))
            return fail(error, ERROR_INVALID,
                        "'%s' is not a type (graph, fractal, flat, folded, none), a threshold, an "
                        "order (caller, callee), "
                        "a key (function, address, srcline) or a value (percent, period, count)",
                        *word);
        if (numbers++) {
            options->print_limit = (unsigned)number;
        } else {
            options->threshold = number;
            options->has_threshold = true;
        }
    }
    return true;
}
