/*
 * Preloaded, it stands in for the kernel's events on each CPU of an x86-64 machine of any size.
 * Once the file "replay" exists, it writes $SAMPLES samples to the ring buffers, and removes the
 * file. It waits rather than lose one.
 *
 * Sample n, from 1, has the period n and the stack leaf, n % DEPTHS times middle, root. That code
 * is this library's, which is mapped anew every few samples, on some other CPU.
 */
#define _GNU_SOURCE
#include <asm/perf_regs.h>
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

typedef uint64_t u64;

enum { MOST_FDS = 8192, MOST_CPUS = 1024, PAGE = 4096, MOST_WORDS = 8192 };
enum { DEPTHS = 20, SAMPLES_PER_MAPPING = 16, FIRST_PID = 4000000, PIDS = 50, STRIDE = 1 << 20 };

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
#define FUNCTION(name, body)                                                    \
    __asm__(".text; .type " name ", @function; " name ": .cfi_startproc; " body \
            "; .cfi_endproc; .size " name ", . - " name)

FUNCTION("leaf", "in_leaf: ret");
FUNCTION("middle", "call leaf; in_middle: ret");
FUNCTION("root", ".cfi_undefined rip; call middle; in_root: hlt");
__attribute__((visibility("hidden"))) extern const char in_leaf[], in_middle[], in_root[];

typedef struct {
    struct perf_event_attr attr;
    int cpu;
    struct perf_event_mmap_page *control;
    size_t size;
} Event;

typedef struct {
    u64 words[MOST_WORDS];
    size_t count;
} Record;

static Event *events[MOST_FDS];
static Event *sampled;
static int sample_rings[MOST_CPUS], side_band_rings[MOST_CPUS], cpus;
static u64 now;

__attribute__((constructor)) static void spare_the_workload(void)
{
    unsetenv("LD_PRELOAD");
}

static Event *event_of(int fd)
{
    return fd >= 0 && fd < MOST_FDS ? events[fd] : NULL;
}

static void add(Record *record, u64 word)
{
    record->words[record->count++] = word;
}

static void publish(int fd, uint32_t type, Record *record)
{
    const Event *ring = events[fd];
    const u64 size = record->count * sizeof(u64), head = ring->control->data_head;
    const struct perf_event_header header = {type, PERF_RECORD_MISC_USER, size};
    memcpy(record->words, &header, sizeof header);
    while (head + size - __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE) >
           ring->size / 2)
        usleep(100);
    u64 *data = (u64 *)((char *)ring->control + PAGE);
    for (size_t i = 0; i < record->count; i++)
        data[(head / sizeof(u64) + i) % (ring->size / sizeof(u64))] = record->words[i];
    __atomic_store_n(&ring->control->data_head, head + size, __ATOMIC_RELEASE);
    if ((head + size) / ring->attr.wakeup_watermark != head / ring->attr.wakeup_watermark)
        eventfd_write(fd, 1);
}

static void write_mapping(int cpu, u64 pid, u64 start, const char *path)
{
    struct stat status;
    stat(path, &status);
    Record record;
    record.count = 1;
    const u64 fields[] = {pid << 32 | pid,
                          start,
                          STRIDE,
                          0,
                          (u64)minor(status.st_dev) << 32 | major(status.st_dev),
                          status.st_ino,
                          0,
                          (u64)MAP_PRIVATE << 32 | PROT_READ | PROT_EXEC};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        add(&record, fields[i]);
    const size_t words = strlen(path) / sizeof(u64) + 1;
    strncpy((char *)&record.words[record.count], path, words * sizeof(u64));
    record.count += words;
    add(&record, pid << 32 | pid);
    add(&record, ++now);
    add(&record, cpu);
    publish(side_band_rings[cpu], PERF_RECORD_MMAP2, &record);
}

/* `shift` is from this library's own addresses to those of the mapping. */
static void write_sample(int cpu, u64 pid, u64 shift, u64 number)
{
    const struct perf_event_attr *attr = &sampled->attr;
    const u64 ip = (u64)in_leaf + shift, depth = number % DEPTHS,
              sp = 0x7f0000000000 - (depth + 1) * sizeof(u64);
    Record record;
    record.count = 1;
    const u64 fields[] = {ip, pid << 32 | pid,        ++now, cpu, number, 2, PERF_CONTEXT_USER,
                          ip, PERF_SAMPLE_REGS_ABI_64};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        add(&record, fields[i]);
    for (int bit = 0; bit < 64; bit++)
        if (attr->sample_regs_user >> bit & 1)
            add(&record, bit == PERF_REG_X86_IP ? ip : bit == PERF_REG_X86_SP ? sp : 0);
    add(&record, attr->sample_stack_user);
    for (u64 i = 0; i < attr->sample_stack_user / sizeof(u64); i++)
        add(&record, i < depth ? (u64)in_middle + shift : i == depth ? (u64)in_root + shift : 0);
    add(&record, attr->sample_stack_user);
    publish(sample_rings[cpu], PERF_RECORD_SAMPLE, &record);
}

static void *replay(void *unused)
{
    while (access("replay", F_OK) != 0)
        usleep(1000);
    Dl_info self;
    dladdr(in_leaf, &self);
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    now = time.tv_sec * 1000000000 + time.tv_nsec;
    unsigned seed = 1;
    int busy = 0;
    for (u64 n = 0, total = atol(getenv("SAMPLES")); n < total; n++) {
        const u64 mapping = n / SAMPLES_PER_MAPPING, pid = FIRST_PID + mapping % PIDS,
                  start = (mapping + 4096) * STRIDE;
        if (n % SAMPLES_PER_MAPPING == 0)
            write_mapping(rand_r(&seed) % cpus, pid, start, self.dli_fname);
        /* One CPU at a time is far busier than the others, so groups drain at different times. */
        busy = n % 512 ? busy : rand_r(&seed) % cpus;
        write_sample(n % 2 ? busy : rand_r(&seed) % cpus, pid, start - (u64)self.dli_fbase, n + 1);
    }
    unlink("replay");
    return unused;
}

long imitate(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long imitate(long number, long a, long b, long c, long d, long e, long f)
{
    if (number != SYS_perf_event_open || (int)c < 0)
        return NEXT(syscall)(number, a, b, c, d, e, f);
    static Event all[MOST_FDS];
    const int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    events[fd] = &all[fd];
    all[fd] = (Event){.cpu = (int)c};
    memcpy(&all[fd].attr, (void *)a, PERF_ATTR_SIZE_VER5);
    return fd;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    Event *event = _IOC_TYPE(request) == _IOC_TYPE(PERF_EVENT_IOC_ID) ? event_of(fd) : NULL;
    if (!event)
        return NEXT(ioctl)(fd, request, argument);
    if (request == PERF_EVENT_IOC_ID)
        *(u64 *)argument = fd;
    if (request != PERF_EVENT_IOC_SET_OUTPUT)
        return 0;
    (event->attr.mmap ? side_band_rings : sample_rings)[event->cpu] = (int)(long)argument;
    cpus = event->cpu < cpus ? cpus : event->cpu + 1;
    sampled = event->attr.sample_stack_user ? event : sampled;
    return 0;
}

void *mmap64(void *at, size_t size, int access, int flags, int fd, off64_t offset)
{
    Event *event = flags & MAP_SHARED ? event_of(fd) : NULL;
    if (!event)
        return NEXT(mmap64)(at, size, access, flags, fd, offset);
    event->size = size - PAGE;
    return event->control = NEXT(mmap64)(at, size, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void start_replay(void)
{
    pthread_t thread;
    if (sampled && pthread_create(&thread, NULL, replay, NULL) == 0)
        pthread_detach(thread);
}

/* A ring buffer is readable once for each wake-up. */
int ppoll(struct pollfd *waits, nfds_t count, const struct timespec *limit, const sigset_t *mask)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_replay);
    const int ready = NEXT(ppoll)(waits, count, limit, mask);
    for (nfds_t i = 0; i < count; i++)
        if (waits[i].revents && event_of(waits[i].fd) && events[waits[i].fd]->control)
            eventfd_read(waits[i].fd, &(eventfd_t){0});
    return ready;
}
