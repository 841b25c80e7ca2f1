#include "base/os/turns.h"

#include <semaphore.h>

/* A turn usually comes sooner than a sleeping thread would wake. */
enum { MICROSECONDS_BEFORE_SLEEP = 50 };

/* A semaphore for each number that is held, so that ending a turn wakes only one thread. */
struct Turns {
    unsigned count;
    sem_t gates[];
};

Turns *turns_new(unsigned threads)
{
    Turns *turns = g_malloc(sizeof *turns + threads * sizeof(sem_t));
    turns->count = threads;
    for (unsigned i = 0; i < threads; i++)
        sem_init(&turns->gates[i], false, i == 0);
    return turns;
}

void turns_free(Turns *turns)
{
    for (unsigned i = 0; i < turns->count; i++)
        sem_destroy(&turns->gates[i]);
    g_free(turns);
}

void turn_wait(Turns *turns, u64 number)
{
    sem_t *gate = &turns->gates[number % turns->count];
    const gint64 until = g_get_monotonic_time() + MICROSECONDS_BEFORE_SLEEP;
    while (sem_trywait(gate) != 0)
        if (g_get_monotonic_time() > until && sem_wait(gate) == 0)
            return;
}

void turn_end(Turns *turns, u64 number)
{
    sem_post(&turns->gates[(number + 1) % turns->count]);
}
