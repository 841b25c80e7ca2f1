/* Scripts that are run by name. In perf's layout, scripts/LANGUAGE/bin has two shell scripts for
 * each, NAME-record and NAME-report, which add the events and run the script itself. */
#pragma once

#include "base/types.h"

/* One of perch's exports, which stands in for perf's script of the same name. */
typedef struct {
    const char *name, *description;
    const char *command; /* the words of perch's before the output's path */
    const char *output;
} ExportScript;

typedef struct {
    char *name, *description;
    char *arguments; /* as "<comm> [interval]" */
    char *exec_path; /* NULL unless it is in perf's layout */
    char *record;    /* the path of a shell script; NULL if plain `record` will do */
    /* One of these three makes the report. */
    char *report, *file;
    const ExportScript *export;
} NamedScript;

/* Every NamedScript. Of those with one name, it has the first in the order of search. */
GPtrArray *named_scripts_find(void);
/* NULL if there is none. Besides those, it finds NAME.py or NAME.pl in the current folder. */
const NamedScript *named_script_find(GPtrArray *scripts, const char *name);
void named_scripts_write(const GPtrArray *scripts, GString *out);

/* The path of a file of scripts/LANGUAGE in perf's layout; or NULL. */
char *named_script_file(const char *file_name);
