/* Writes a system call as "name(parameter: value, ...) = result". */
#pragma once

#include "commands/trace/text/line_layout.h"
#include "commands/trace/tracees.h"

/* `swap` is set if the program has the other byte order. */
void call_write(const Tracee *tracee, const LineLayout *layout, bool swap, GString *out);
/* Writes the argument itself, and not what it points at. */
void call_write_argument(const Call *call, u32 index, const LineLayout *layout, GString *out);

/* Unlike a buffer, a path keeps its UTF-8. */
void path_write_quoted(Bytes untrusted, GString *out);
