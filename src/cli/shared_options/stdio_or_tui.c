#include "cli/shared_options/stdio_or_tui.h"

#include "ui/tui/screen/screen.h"

const Option stdio_or_tui_options[] = {
    {0, "stdio", NULL, "print text (default, unless the output is a terminal)", 0,
     option_choice_no},
    {0, "tui", NULL, "open the browser", 0, option_choice},
    OPTIONS_END,
};

bool stdio_or_tui_choose(Invocation *invocation, Choice *browses, const char *text_options,
                         GError **error)
{
    if (*browses == CHOICE_UNSET) {
        const bool can = !invocation_has_any(invocation, text_options) && screen_is_usable(NULL);
        *browses = can ? CHOICE_YES : CHOICE_NO;
    } else if (*browses == CHOICE_YES) {
        if (!invocation_excludes(invocation, "tui", text_options, error))
            return false;
        if (screen_is_usable(error))
            return true;
        g_prefix_error(error, "--tui: ");
        return false;
    }
    return true;
}

bool stdio_or_tui_apply_graph_type(Invocation *invocation, Choice *browses,
                                   const GraphOptions *graph, GError **error)
{
    if (graph->type != GRAPH_FLAT && graph->type != GRAPH_FOLDED)
        return true;
    if (*browses == CHOICE_YES)
        return fail_usage(invocation, error, "--tui cannot show flat or folded call graphs");
    *browses = CHOICE_NO;
    return true;
}
