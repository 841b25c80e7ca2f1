#include "base/suggestion.h"

enum { LONGEST_COMPARED = 96 };

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* How many insertions, deletions, substitutions and adjacent swaps change `a` into `b`. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    u8 cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            size_t least = i + j;
            if (i && j) {
                least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1U;
                least = MIN(least, cost[i - 1][j - 1] + (size_t)!same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                least = MIN(least, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (u8)least;
        }
    }
    return cost[a_size][b_size];
}

void suggestion_offer(Suggestion *suggestion, const char *name)
{
    size_t typed_size = strlen(suggestion->typed), size = strlen(name);
    if (MAX(typed_size, size) > LONGEST_COMPARED)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_size, name, size);
    /* People leave out a tracepoint's system, and the prefix of a metric. */
    const char *end = name + size - MIN(typed_size, size);
    if (end > name && strchr(":_", end[-1]) && g_ascii_strcasecmp(end, suggestion->typed) == 0)
        distance = 0;
    if (3 * distance <= typed_size + 1 && (!suggestion->best || distance < suggestion->distance)) {
        g_free(suggestion->best);
        suggestion->best = g_strdup(name);
        suggestion->distance = distance;
    }
}

char *suggestion_hint(Suggestion *suggestion, const char *otherwise)
{
    g_autofree char *best = g_steal_pointer(&suggestion->best);
    return best ? g_strdup_printf(" (did you mean '%s'?)", best) : g_strdup(otherwise);
}
