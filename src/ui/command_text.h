/* A recording's command line, for files that are made to be shared. Arguments may hold passwords.
 */
#pragma once

#include "engine/session.h"

/* Unless the session shows arguments, returns only the recorder, the program, and a note that names
 * --with-arguments. Call it after the records have been read, as they identify the program. */
GStrv command_text_words(const Session *session);
