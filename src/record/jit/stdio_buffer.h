/* Reads what a process has written to a file through glibc's stdio and not yet flushed. Node keeps
 * the end of its dump there, and loses it if it is killed. This needs ptrace permission. */
#pragma once

#include "base/types.h"

#include <sys/types.h>

typedef struct StdioBuffer StdioBuffer;

/* NULL if the process has no stream for that file. */
StdioBuffer *stdio_buffer_find(pid_t pid, int file);
void stdio_buffer_free(StdioBuffer *buffer);

/* The buffered bytes, which will follow the first `*size` bytes of the file; NULL if there are
 * none, or they are being flushed. */
GBytes *stdio_buffer_read(const StdioBuffer *buffer, int file, u64 *size);
