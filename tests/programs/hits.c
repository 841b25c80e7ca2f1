/* Makes a system call, touches a page and writes a variable, each under main, outer and middle. */
#include "spin.h"

#include <sys/mman.h>
#include <unistd.h>

enum { ROUNDS = 100, PAGE = 1 << 16 };

volatile long watched;

FRAME void leaf(volatile char *page)
{
    watched = getppid();
    *page = 1;
}

FRAME static void middle(char *page)
{
    leaf(page);
    sink++;
}

FRAME static void outer(void)
{
    char *pages = mmap(NULL, (size_t)ROUNDS * PAGE, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < ROUNDS; i++)
        middle(pages + i * PAGE);
}

int main(void)
{
    outer();
    sink++;
    return 0;
}
