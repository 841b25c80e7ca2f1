/* The languages of scripts, and how options name them. */
#pragma once

#include "commands/script/languages/script_writer.h"

typedef struct {
    const char *name, *extension, *starter_path;
    /* The code that reads messages and calls handlers: python/script or perl/. */
    const unsigned char *host;
    const unsigned *host_size;
    /* Starts the host, which is at descriptor 4. */
    const char *command[4];
    bool script_is_main; /* its path must follow the command */
    const ScriptEncoding *encoding;
} ScriptLanguage;

typedef struct {
    const ScriptLanguage *language;
    const char *path;
} ScriptFile;

/* By its extension; NULL if that is no language's. */
const ScriptLanguage *script_language_of_path(const char *path);
void script_languages_write(GString *out);

/* "[LANGUAGE:]PATH", of a file that exists here or among perf's scripts. If nothing tells its
 * language, it is Python. */
bool script_file_parse(ScriptFile *file, const char *text, GError **error);
/* A language, or a path with the extension of one. */
bool script_file_parse_starter(ScriptFile *file, const char *text, GError **error);
