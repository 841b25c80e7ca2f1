/* The addresses at which source lines start, in each copy of their function. */
#pragma once

#include "symbols/program/program.h"

typedef struct {
    CodeSite site;
    const char *file;
    u32 line, column;
} Statement;

/* Whether `typed` is the path, or its last few components. */
bool source_path_matches(const char *path, const char *typed);

/* Appends the unit's statements from `file`, sorted by scope and then by line. */
void statements_add(GArray *statements, const Program *program, DebugUnit *unit, const char *file);

/* Moves a site from a function's entry to where its frame has been set up. */
CodeSite site_after_prologue(const Program *program, CodeSite entry);
