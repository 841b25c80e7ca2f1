/* Shell completion: the candidates for the last word of a command line. */
#pragma once

#include "cli/command.h"

/* `words` follow "perch". Writes a line for each candidate: the whole word, and perhaps a tab and
 * its meaning. Writes nothing where the shell should offer file names. */
void completion_write(const Command *const *commands, char *const *words, GString *out);
