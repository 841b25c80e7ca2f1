/* A JIT that runs one function after another at one address. Its thread has the name of the one
 * that runs. It first makes "list", a link to its map.
 * usage: reuse prompt|buffered|rewritten|once|early NAME...
 * With "once" and "early" each has other code, and only the last or the first is listed.
 * A name of "-" makes "waiting", and runs on until "go" is there. */
#include "spin.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* mov $50, %ecx; 1: dec %ecx; jnz 1b; ret */
static const unsigned char loop[] = {0xb9, 50, 0, 0, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3};

int main(int count, char **words)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    unlink("list");
    if (count < 2 || symlink(path, "list") != 0)
        return 2;
    void (*code)(void) = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(code, loop, sizeof loop);
    if (count == 2) {
        fputs("1000 10 never run\n", map);
        usleep(100000);
    }
    for (char **name = words + 2; *name; name++) {
        if (strcmp(*name, "-") == 0) {
            close(creat("waiting", 0600));
            while (access("go", F_OK) != 0)
                REPEAT(1, code());
            continue;
        }
        prctl(PR_SET_NAME, *name);
        if (strcmp(words[1], "once") == 0 || strcmp(words[1], "early") == 0) {
            unsigned char *bytes = (unsigned char *)code;
            memset(bytes + sizeof loop, (int)(name - words), 64 - sizeof loop);
            const int is_early = strcmp(words[1], "early") == 0;
            if (is_early && name == words + 2)
                dprintf(fileno(map), "%lx 40 %s\n", (unsigned long)code, *name);
            REPEAT(is_early && name == words + 2 ? 1500 : 600, code());
            bytes[1]++; /* a patch, which leaves it the same function */
            REPEAT(100, code());
            if (!is_early && !name[1])
                dprintf(fileno(map), "%lx 40 %s\n", (unsigned long)code, *name);
            continue;
        }
        if (strcmp(words[1], "prompt") != 0)
            REPEAT(50, code());
        if (strcmp(words[1], "rewritten") == 0)
            map = freopen(path, "w", map);
        fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof loop, *name);
        if (strcmp(words[1], "buffered") == 0)
            fprintf(map, "1000 10 %0*d\n", 5000, 0); /* which fills the buffer */
        else
            fflush(map);
        REPEAT(200, code());
    }
    return 0;
}
