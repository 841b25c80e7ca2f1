/* The clocks that the kernel can stamp records with. */
#pragma once

#include "base/types.h"

#include <pthread.h>

/* A number, or a name such as "mono", "monotonic" or "CLOCK_MONOTONIC". */
bool clock_parse(const char *text, i32 *id, GError **error);
const char *clock_name(i32 id);
u64 clock_now(i32 id);

static inline struct timespec timespec_from_ns(u64 ns)
{
    return (struct timespec){.tv_sec = (time_t)(ns / NS_PER_SECOND),
                             .tv_nsec = (long)(ns % NS_PER_SECOND)};
}

/* Initialises a condition variable whose timeouts are on CLOCK_MONOTONIC. */
void monotonic_cond_init(pthread_cond_t *cond);
