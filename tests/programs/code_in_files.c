/* A JIT that runs its code from a file, and names it in a map or a dump.
 * usage: code_in_files memfd|deleted|named shared|private map|dump [FILE]
 * With FILE, it makes "ready" and waits for that before it runs any code. */
#include "spin.h"

#include "perfdata/jit/jitdump_abi.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* mov $500, %ecx; 1: dec %ecx; jnz 1b; ret */
static const unsigned char loop[] = {0xb9, 0xf4, 1, 0, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3};

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static FILE *open_list(int is_dump)
{
    char path[64];
    snprintf(path, sizeof path, is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    FILE *list = fopen(path, "w+");
    if (symlink(path, "list") != 0 || !is_dump)
        return list;
    fwrite((uint32_t[]){JITDUMP_MAGIC, 1, JITDUMP_HEADER_SIZE, 62, 0, (uint32_t)getpid()}, 4, 6,
           list);
    fwrite((uint64_t[]){now(), 0}, 8, 2, list);
    fflush(list);
    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(list), 0);
    return list;
}

static void run_as(const char name[8], void *code, FILE *list, int is_dump)
{
    const uint64_t address = (uintptr_t)code;
    if (is_dump) {
        fwrite((uint32_t[]){JITDUMP_LOAD, 64 + sizeof loop}, 4, 2, list);
        fwrite((uint64_t[]){now(), 0, address, address, sizeof loop, now()}, 8, 6, list);
        fwrite(name, 8, 1, list);
        fwrite(loop, sizeof loop, 1, list);
    } else {
        fprintf(list, "%lx %zx %s\n", address, sizeof loop, name);
    }
    fflush(list);
    REPEAT(100, ((void (*)(void))code)());
}

int main(int count, char **words)
{
    if (count < 4)
        return 2;
    const int is_dump = strcmp(words[3], "dump") == 0;
    FILE *list = open_list(is_dump);
    const int file = strcmp(words[1], "memfd") == 0 ? memfd_create("code", 0)
                                                    : open("code", O_CREAT | O_RDWR, 0700);
    if (strcmp(words[1], "deleted") == 0)
        unlink("code");
    if (write(file, loop, sizeof loop) < 0)
        return 1;
    void *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC,
                      strcmp(words[2], "shared") == 0 ? MAP_SHARED : MAP_PRIVATE, file, 0);
    if (count > 4)
        close(creat("ready", 0600));
    while (count > 4 && access(words[4], F_OK) != 0)
        usleep(1000);
    run_as("earlier", code, list, is_dump);
    if (is_dump)
        run_as("replace", code, list, is_dump);
    return 0;
}
