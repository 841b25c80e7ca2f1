#include "cli/shared_options/histogram_options.h"

#include "base/error.h"

#include <unistd.h>

enum { WIDEST_COLUMN = 4096 };

bool option_graph(void *target, const char *text, GError **error)
{
    return !text || graph_options_parse(target, text, error);
}

bool option_percentage(void *is_relative, const char *text, GError **error)
{
    *(bool *)is_relative = str_equal(text, "relative");
    return *(bool *)is_relative || str_equal(text, "absolute") ||
           fail(error, ERROR_INVALID, "'%s' is neither relative nor absolute", text);
}

bool option_colour(void *target, const char *text, GError **error)
{
    Choice *choice = target;
    *choice = !text || str_equal(text, "always") ? CHOICE_YES
              : str_equal(text, "never")         ? CHOICE_NO
                                                 : CHOICE_UNSET;
    return *choice || str_equal(text, "auto") ||
           fail(error, ERROR_INVALID, "'%s' is not always, never or auto", text);
}

bool colour_is_wanted(Choice choice)
{
    return choice_or(choice, isatty(STDOUT_FILENO) && !g_getenv("NO_COLOR"));
}

bool option_separator(void *target, const char *text, GError **error)
{
    *(const char **)target = str_equal(text, "\\t") ? "\t" : text;
    return (*text && !strchr(text, '.')) ||
           fail(error, ERROR_INVALID,
                "the separator cannot be empty, or hold a '.', as the numbers do");
}

bool option_widths(void *target, const char *text, GError **error)
{
    GArray *widths = g_array_set_size(*(GArray **)target, 0);
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++) {
        guint64 width;
        if (!g_ascii_string_to_unsigned(g_strstrip(*item), 10, 0, WIDEST_COLUMN, &width, NULL))
            return fail(error, ERROR_INVALID, "'%s' is not a width from 0 to %d", *item,
                        WIDEST_COLUMN);
        ARRAY_ADD(int, widths, (int)width);
    }
    return true;
}

bool option_regex(void *target, const char *text, GError **error)
{
    g_autoptr(GError) mistake = NULL;
    g_autoptr(GRegex) regex = g_regex_new(text, G_REGEX_RAW, 0, &mistake);
    *(const char **)target = text;
    return regex || fail(error, ERROR_INVALID, "%s", mistake->message);
}

#define AT(member) offsetof(ReportOptions, member)

const Option hybrid_options[] = {
    {0, "hybrid-merge", NULL, "sum an event over all kinds of core (default; or --no-hybrid-merge)",
     AT(hybrid_merge), option_choice},
    OPTIONS_END,
};

void apply_no_group_to_hybrid_merge(const Invocation *invocation, ReportOptions *options)
{
    if (options->group == CHOICE_NO && invocation_has_any(invocation, "group"))
        options->hybrid_merge = options->hybrid_merge ?: CHOICE_NO;
}

const Option histogram_options[] = {
    {'s', "sort", "KEYS", "make a row for each combination of these", AT(sort), option_text,
     .complete = complete_sort_keys},
    {0, "children", NULL, "count callees' time in their callers (default; or --no-children)",
     AT(children), option_choice},
    {'n', "show-nr-samples", NULL, "add a column of sample counts", AT(show_samples), option_flag},
    {0, "show-total-period", NULL, "add a column of event counts", AT(show_period), option_flag},
    {'H', "hierarchy", NULL, "nest the rows, one level for each key", AT(hierarchy), option_flag},
    {0, "ignore-callees", "REGEX", "count what these functions call as their own time",
     AT(ignored_callees), option_regex},
    {0, "branch-history", NULL, "show the last branches before each sample in its call graph",
     AT(has_branch_history), option_flag},
    {0, "raw-trace", NULL, "show tracepoint fields as they are stored", AT(raw_trace), option_flag},
    {0, "group-sort-idx", "N", "sort by this event of a group; the first is 0", AT(sorted_member),
     option_number},
    {.include = hybrid_options},
    {0, "percent-limit", "PERCENT", "leave out rows with a smaller share", AT(percent_limit),
     option_percent},
    {0, "percentage", "MODE", "shares of all samples (absolute) or of the filtered ones (relative)",
     AT(relative), option_percentage},
    OPTIONS_END,
};
