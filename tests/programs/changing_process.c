/*
 * Built twice at one fixed address, with different NAMEs. For each byte on its input it does one
 * thing, and then writes a byte:
 *   w  works: asks for its parent's id, from a function called NAME
 *   j  the same, from code that it has generated and named in a JIT map, on x86-64
 *   m  maps code so many times that a buffer of side records overflows
 *   x  executes the program that its argument names
 *   o  leaves the rest to a grandchild, whose parent exits
 */
#include "spin.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

FRAME void NAME(void)
{
    syscall(SYS_getppid);
}

static void *generate(void)
{
    static const char code[] = "\xb8\x6e\0\0\0\x0f\x05\xc3"; /* getppid, and return */
    const int all = PROT_READ | PROT_WRITE | PROT_EXEC;
    void *start = memcpy(mmap(NULL, 1, all, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), code, sizeof code);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx in_generated\n", (long)start, sizeof code);
    fclose(map);
    return start;
}

int main(int count, char **words)
{
    char order = '.';
    void (*generated)(void) = NULL;
    while (write(1, &order, 1) == 1 && read(0, &order, 1) == 1) {
        if (order == 'w')
            NAME();
        if (order == 'j')
            (generated = generated ?: generate())();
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
