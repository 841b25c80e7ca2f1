/* Spins in early until a file is there, and then in late, or in both on two threads. */
#include "spin.h"

#include <pthread.h>
#include <unistd.h>

FRAME static void early(void)
{
    SPIN(5);
}

FRAME static void late(void)
{
    SPIN(5); /* line: late */
}

FRAME static void *assist(void *argument)
{
    for (;;)
        late();
    return argument;
}

int main(int count, char **words)
{
    if (count > 1 && pthread_create(&(pthread_t){0}, NULL, assist, words))
        return 1;
    while (access("switch", F_OK) != 0)
        early();
    while (access("stop", F_OK) != 0)
        late();
    return 0;
}
