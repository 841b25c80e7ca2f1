/* Spins on two threads and then on one, each for the same CPU time. */
#include "spin.h"

#include <pthread.h>

FRAME static void *parallel(void *argument)
{
    SPIN(400);
    return argument;
}

FRAME static void serial(void)
{
    SPIN(400);
}

int main(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, parallel, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    serial();
    return 0;
}
