/* Where the lines of a source file start, in each copy of the function that they are in. */
#pragma once

#include "symbols/program/program.h"

typedef struct {
    CodeSite site;
    const char *file;
    u32 line, column;
} Statement;

/* Whether `typed` is the path, or its last few parts. */
bool source_path_matches(const char *path, const char *typed);

/* Adds those of a unit that are from a file, in order of line, for each scope. */
void statements_add(GArray *statements, const Program *program, DebugUnit *unit, const char *file);

/* From a function's entry to where its frame is set up. */
CodeSite site_after_prologue(const Program *program, CodeSite entry);
