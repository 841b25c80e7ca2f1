#include "library.h"

#include "../spin.h"

#include <pthread.h>

void calledBack(int from_thread);

FRAME static void leaf(void)
{
    SPIN(300);
}

FRAME void middle(void)
{
    leaf();
    sink++;
}

FRAME static void relay(int from_thread)
{
    calledBack(from_thread);
    sink++;
}

FRAME void call_back(void)
{
    relay(0);
    sink++;
}

FRAME static void *in_thread(void *unused)
{
    relay(1);
    return unused;
}

void call_back_from_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
}

FRAME void busy(void)
{
#if defined(__x86_64__) && !defined(KEEPS_FRAME_POINTERS)
    REPEAT(600, __asm__ volatile("mov $1, %%rbp" ::: "rbp"));
#else
    SPIN(600);
#endif
}
