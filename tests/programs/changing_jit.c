/* Runs code that it makes. "reuse" gives its address another name once a file is there, and exits
 * once another is. "churn" maps and unmaps it at ever new addresses. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096 };
/* mov $100000, %ecx; 1: dec %ecx; jnz 1b; ret */
static const unsigned char loop[] = {0xb9, 0xa0, 0x86, 1, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3};

static void *make(char *address)
{
    return memcpy(mmap(address, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
                  loop, sizeof loop);
}

static void run_as(const char *name, void *code, const char *until)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "a");
    fprintf(map, "%lx 10 %s\n", (unsigned long)code, name);
    fclose(map);
    for (int least = 2000; least > 0 || access(until, F_OK) != 0; least--)
        ((void (*)(void))code)();
}

int main(int count, char **words)
{
    char *address = (char *)0x10000000000;
    for (; count > 1 && strcmp(words[1], "churn") == 0; address += 2 * PAGE) {
        ((void (*)(void))make(address))();
        munmap(address, PAGE);
    }
    run_as("first", make(address), "switch");
    run_as("second", address, "stop");
    return 0;
}
