/* A sample of a thread that is asleep, taken through /proc. */
#pragma once

#include "perfdata/sample.h"
#include "unwind/arch/arch.h"

typedef struct {
    u64 registers[2];
    GBytes *stack; /* NULL if it may not be read */
} SleepingThread;

/* False unless the sample's thread is a user thread and is asleep. The sample's stack and
 * registers, if it gets any, point into `sleeping`. `arch` may be NULL. */
bool sleeping_thread_sample(SleepingThread *sleeping, const Arch *arch, Sample *sample);

static inline void sleeping_thread_clear(SleepingThread *sleeping)
{
    g_bytes_unref(sleeping->stack);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SleepingThread, sleeping_thread_clear)
