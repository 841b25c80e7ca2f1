/* Parses a probe spec: [[GROUP:]EVENT=]POINT [ARGUMENT...]. */
#pragma once

#include "symbols/program/program.h"

typedef struct {
    char *group, *event;
    char *name;      /* a function, source file or pattern; or a marker's PROVIDER:NAME */
    char *qualifier; /* after '@': a symbol's version, or a source file */
    char *line_pattern;
    bool is_marker, is_return, has_offset, has_line;
    u64 offset;
    u32 line, last_line; /* the second is only for --line, and is 0 for an open range */
    GStrv arguments;
} ProbePoint;

/* A C++ name can contain any character, so the program's names are needed to find where it ends.
 * Without a program, the name is taken for one of C. */
bool probe_point_parse(ProbePoint *point, const char *text, const Program *program, GError **error);
void probe_point_clear(ProbePoint *point);

/* Whether `name` is the function's name, its symbol, or its name with its parameters. */
bool function_is_called(const FunctionCopy *function, const char *name);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProbePoint, probe_point_clear)
