/* A file of source code, by line. */
#pragma once

#include "base/types.h"

/* Where to look for a path that debug information gives. */
typedef struct {
    const char *prefix; /* replaces the stripped folders */
    u64 strip;          /* how many leading folders to leave out */
    const char *symfs;
    bool shows_private; /* lets root see a file that others may not read */
} SourceSearch;

typedef struct {
    const char *path; /* as it was asked for */
    u32 number;       /* for the caller to set */
    GBytes *text;     /* NULL if it was not found, or is refused */
    GArray *starts;   /* u32: the offset of each line, and then of the end */
    u64 modified;
    const char *refusal; /* why it has no text, if it was found */
} SourceFile;

/* Never returns NULL. With a NULL `search` the file is not read. */
SourceFile *source_file_open(const char *path, const SourceSearch *search);
void source_file_free(SourceFile *file);

/* Appends a line, safe to print and without tabs. False if there is no such line. */
bool source_file_write_line(const SourceFile *file, u32 line, GString *out);
