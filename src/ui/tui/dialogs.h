/* Boxes over the browser, which last until the user has answered. */
#pragma once

#include "ui/tui/view.h"

/* A line of text; or NULL, if the user thought better of it. */
char *dialog_ask(Browser *browser, const char *question);

/* The index of one of some strings; or -1. */
int dialog_choose(Browser *browser, const GPtrArray *choices);

/* Long lines are wrapped. */
void dialog_tell(Browser *browser, const char *title, const char *text);
