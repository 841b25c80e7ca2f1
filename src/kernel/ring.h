/* The buffer that the kernel writes one CPU's records into. */
#pragma once

#include "format/abi.h"

typedef struct {
    int fd; /* not owned */
    struct perf_event_mmap_page *control;
    size_t size; /* of the data, a power of two */
} Ring;

/* False, with errno, on failure. */
bool ring_map(Ring *ring, int fd, size_t size);
void ring_unmap(Ring *ring);

/* Moves every waiting record to the end of `out`. */
void ring_drain(const Ring *ring, GByteArray *out);
