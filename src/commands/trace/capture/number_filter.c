#include "commands/trace/capture/number_filter.h"

/* The kernel takes a filter of at most a page. */
enum { LONGEST_FILTER = 3000 };
/* It tries the terms in turn at every call, so they come in blocks that it can skip. */
enum { BLOCK = 64 };

bool number_set_is_empty(const NumberSet *set)
{
    return !set->has_others && !memchr(set->has, true, sizeof set->has);
}

static void add_block(const NumberSet *set, u32 start, GString *filter)
{
    const char *separator = "";
    g_string_append_printf(filter, "%s(id>=%u&&id<%u&&(", filter->len ? "||" : "", start,
                           start + BLOCK);
    for (u32 first = start, end; first < start + BLOCK; first = end + 1) {
        for (end = first; end < start + BLOCK && set->has[end];)
            end++;
        if (end == first + 1)
            g_string_append_printf(filter, "%sid==%u", separator, first);
        else if (end > first)
            g_string_append_printf(filter, "%s(id>=%u&&id<%u)", separator, first, end);
        separator = end > first ? "||" : separator;
    }
    g_string_append(filter, "))");
}

char *number_filter(const NumberSet *set)
{
    if (set->has_others && !memchr(set->has, false, sizeof set->has))
        return NULL;
    g_autoptr(GString) filter = g_string_new(NULL);
    for (u32 start = 0; start < USUAL_SYSCALLS; start += BLOCK)
        if (memchr(set->has + start, true, BLOCK))
            add_block(set, start, filter);
    if (set->has_others)
        g_string_append_printf(filter, "%sid<0||id>=%d", filter->len ? "||" : "", USUAL_SYSCALLS);
    return filter->len <= LONGEST_FILTER ? g_strdup(filter->str) : NULL;
}
