/* A recording's command line, for files that are made to be shared. Passwords live in arguments. */
#pragma once

#include "engine/session.h"

/* Unless the session shows arguments: the recorder, the program, and a last word that says which
 * option adds the rest. The program is known only once the records have been read. */
GStrv command_text_words(const Session *session);
