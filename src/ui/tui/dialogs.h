/* Modal dialogs. A live profile is frozen while one is open. */
#pragma once

#include "ui/tui/view.h"

/* Asks for a line of text. Returns NULL if the user cancels. */
char *dialog_ask(Browser *browser, const char *question);
/* Replaces `search_text` with the answer, or NULL for an empty one, unless the user cancels.
 * Returns whether there is a new text to find. */
bool dialog_ask_search(Browser *browser, char **search_text);

/* Returns the index of the chosen string, or -1 if the user cancels. */
int dialog_choose(Browser *browser, const GPtrArray *choices);

/* Shows a text, with long lines wrapped, until a key is pressed that does not scroll. */
void dialog_show(Browser *browser, const char *title, const char *text);
