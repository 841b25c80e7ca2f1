#include "dump.h"

#include "perfdata/jit/jitdump_abi.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* The JVM reports a method from a queue, some milliseconds after it starts to run, so date each
 * record this much earlier. Any earlier code at the address was freed longer ago than that. */
#define LATENESS_NS UINT64_C(20000000)

typedef struct {
    uint32_t type, size;
    uint64_t time;
} RecordHeader;

/* The linker's symbol for this library's own ELF header, which gives the machine type. */
extern const ElfW(Ehdr) own_elf_header __asm__("__ehdr_start")
    __attribute__((visibility("hidden")));

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

bool dump_open(Dump *dump, const char *path)
{
    const struct {
        uint32_t magic, version, size, machine, padding, pid;
        uint64_t time, flags;
    } header = {.magic = JITDUMP_MAGIC,
                .version = JITDUMP_VERSION,
                .size = JITDUMP_HEADER_SIZE,
                .machine = own_elf_header.e_machine,
                .padding = 0,
                .pid = (uint32_t)getpid(),
                .time = now(),
                .flags = 0};
    unlink(path); /* left by an earlier process with this pid */
    *dump = (Dump){.lock = PTHREAD_MUTEX_INITIALIZER,
                   .fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    /* The mapping is never used: its mmap record is how a recording learns of the file. */
    return dump->fd >= 0 && write(dump->fd, &header, sizeof header) == sizeof header &&
           mmap(NULL, sizeof header, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump->fd, 0) != MAP_FAILED;
}

/* Nothing is buffered, so the dump is complete however the JVM ends. */
void dump_add(Dump *dump, const char *name, const void *code, size_t code_size, const char *lines,
              size_t lines_size)
{
    pthread_mutex_lock(&dump->lock);
    const size_t name_size = strlen(name) + 1;
    RecordHeader lines_header = {.type = JITDUMP_LINES,
                                 .size = (uint32_t)(sizeof lines_header + lines_size),
                                 .time = now() - LATENESS_NS};
    struct {
        RecordHeader header;
        uint32_t pid, tid;
        uint64_t address, code_address, size, number;
    } load = {.header = {.type = JITDUMP_LOAD,
                         .size = (uint32_t)(sizeof load + name_size + code_size),
                         .time = lines_header.time},
              .pid = (uint32_t)getpid(),
              .tid = (uint32_t)gettid(),
              .address = (uintptr_t)code,
              .code_address = (uintptr_t)code,
              .size = code_size,
              .number = dump->function_count++};
    const struct iovec parts[] = {{&lines_header, lines_size ? sizeof lines_header : 0},
                                  {(void *)lines, lines_size},
                                  {&load, sizeof load},
                                  {(void *)name, name_size},
                                  {(void *)code, code_size}};
    const size_t size = parts[0].iov_len + lines_size + load.header.size;
    if (dump->fd >= 0 && writev(dump->fd, parts, sizeof parts / sizeof *parts) != (ssize_t)size) {
        fputs("perch-jvmti: the dump is cut short, as a write to it failed (is the disk full?)\n",
              stderr);
        close(dump->fd);
        dump->fd = -1;
    }
    pthread_mutex_unlock(&dump->lock);
}
