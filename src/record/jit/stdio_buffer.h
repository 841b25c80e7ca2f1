/* What a process has written to a file through glibc's stdio, and not yet flushed. Node keeps the
 * end of its dump there, and loses it if it is killed. Reading it needs the right to trace. */
#pragma once

#include "base/types.h"

#include <sys/types.h>

typedef struct StdioBuffer StdioBuffer;

/* NULL if no stream of the process's is for that file. */
StdioBuffer *stdio_buffer_find(pid_t pid, int file);
void stdio_buffer_free(StdioBuffer *buffer);

/* The bytes that are to follow the first `size` of the file; NULL if there are none, or they are
 * being written out. */
GBytes *stdio_buffer_read(const StdioBuffer *buffer, int file, u64 *size);
