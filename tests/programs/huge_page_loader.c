/* Copies `hot`'s pages over their own mapping, as a huge-page loader does, then runs them.
 * usage: huge MILLISECONDS exact|altered */
#include "spin.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 1 << 16 };

#define ON_ITS_OWN_PAGE(name) __attribute__((section(".text.sorted." name), aligned(PAGE)))

ON_ITS_OWN_PAGE("a") FRAME static void hot(int milliseconds)
{
    SPIN(milliseconds);
}

ON_ITS_OWN_PAGE("b") __attribute__((used)) static void fence(void)
{
}

int main(int argc, char **argv)
{
    static char copy[PAGE];
    char *page = (char *)hot;
    memcpy(copy, page, PAGE);
    copy[PAGE - 1] ^= argc > 2 && strcmp(argv[2], "altered") == 0;
    if (mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
        page)
        return 1;
    memcpy(page, copy, PAGE);
    if (mprotect(page, PAGE, PROT_READ | PROT_EXEC) != 0)
        return 1;
    close(creat("copied", 0600));
    hot(atoi(argv[1]));
    return 0;
}
