/* What a shell may offer for the last of a command line's words. */
#pragma once

#include "base/types.h"

/* `words` follow "perch". Each line is a whole word, and perhaps a tab and its meaning. There are
 * none where files' names are the best offer. */
void completion_write(char *const *words, GString *out);
