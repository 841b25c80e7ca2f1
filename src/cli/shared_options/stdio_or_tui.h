/* Whether a command opens the terminal browser, or prints text. */
#pragma once

#include "cli/command.h"
#include "profile/graph_options.h"

/* --stdio and --tui. They set a Choice: whether to open the browser. */
extern const Option stdio_or_tui_options[];

/* Resolves an unset choice. `text_options` lists the options that only text output has. */
bool stdio_or_tui_choose(Invocation *invocation, Choice *browses, const char *text_options,
                         GError **error);

/* The browser's call graphs are trees, so -g flat and -g folded ask for text. */
bool stdio_or_tui_apply_graph_type(Invocation *invocation, Choice *browses,
                                   const GraphOptions *graph, GError **error);
