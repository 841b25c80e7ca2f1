/* Whether a command opens the terminal browser, or prints text. */
#pragma once

#include "cli/command.h"
#include "profile/graph_options.h"

/* --stdio and --tui, over a Choice: whether the browser is wanted. */
extern const Option interface_options[];

/* Decides, if the user has not. `text_options` lists those that only text has. */
bool interface_choose(Invocation *invocation, Choice *browses, const char *text_options,
                      GError **error);

/* The browser's call graphs are trees, so -g flat and -g folded ask for text. */
bool interface_fit_graph(Invocation *invocation, Choice *browses, const GraphOptions *graph,
                         GError **error);
