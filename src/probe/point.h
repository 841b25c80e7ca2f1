/* What a user types to name places: [[GROUP:]EVENT=]POINT [ARGUMENT...]. */
#pragma once

#include "symbols/program/program.h"

typedef struct {
    char *group, *event;
    char *name;      /* of a function or a source file, or a pattern; or a marker's PROVIDER:NAME */
    char *qualifier; /* after '@': a symbol's version, or a source file */
    char *line_pattern;
    bool is_marker, is_return, has_offset, has_line;
    u64 offset;
    u32 line, last_line; /* the second is only for showing lines, and is 0 if open */
    GStrv arguments;
} ProbePoint;

/* A C++ name may have any character in it, so only the program's names tell where one ends. */
bool probe_point_parse(ProbePoint *point, const char *text, const Program *program, GError **error);
void probe_point_clear(ProbePoint *point);

/* By the function's name, its symbol, or its name with its parameters. */
bool function_is_called(const FunctionCopy *function, const char *name);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProbePoint, probe_point_clear)
