/* The parts of a program's memory that the kernel copied during one system call. */
#pragma once

#include "base/types.h"

typedef enum { ON_ENTRY, ON_EXIT } Moment;

/* A zeroed one is empty. */
typedef struct {
    GArray *copies;
    GByteArray *bytes;
} CallMemory;

void call_memory_add(CallMemory *memory, Moment moment, u64 address, Bytes bytes);
/* Forgets the copies, and keeps their room for the next call. */
void call_memory_reset(CallMemory *memory);
void call_memory_clear(CallMemory *memory);

/* As many of the `size` bytes at `address` as one copy has. The latest copy is preferred. */
Bytes call_memory_read(const CallMemory *memory, Moment moment, u64 address, u64 size);
