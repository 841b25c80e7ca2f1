/*
 * Built twice at one fixed address, with different NAMEs. For each byte on its input it does one
 * thing, and then writes a byte:
 *   w  works: asks for its parent's id, from a function called NAME
 *   m  maps code so many times that a buffer of side records overflows
 *   x  executes the program that its argument names
 *   o  leaves the rest to a grandchild, whose parent exits
 */
#include "spin.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

FRAME void NAME(void)
{
    syscall(SYS_getppid);
}

int main(int count, char **words)
{
    char order = '.';
    while (write(1, &order, 1) == 1 && read(0, &order, 1) == 1) {
        if (order == 'w')
            NAME();
        for (int i = 0; order == 'm' && i < 10000; i++)
            munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
        if (order == 'x' && count > 1)
            execl(words[1], words[1], NULL);
        if (order == 'o' && fork()) {
            wait(NULL);
            pause();
        }
        if (order == 'o' && fork())
            _exit(0);
    }
}
