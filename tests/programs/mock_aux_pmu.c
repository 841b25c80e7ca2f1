/*
 * Preloaded, it stands in for a driver with AUX areas, with a dummy event for each real one.
 * MOCK_AUX says which: spe (the default), pt, etm, or trbe for CoreSight without frames.
 *
 * Whenever a file "trace" appears, its bytes go into the first AUX area, or those of "trace.N" into
 * CPU N's, and the file is removed. MOCK_AUX_FILE gives another name. The hardware waits for room,
 * unless MOCK_AUX_HURRIES is set: it then fills the area, loses LOST bytes, and is disabled.
 *
 * MOCK_AUX_MOST is the largest area that may be locked. With MOCK_AUX_TRACE_IDS, CoreSight reports
 * its trace IDs, as newer kernels do.
 *
 * The ticks in a trace are the nanoseconds of CLOCK_MONOTONIC, or for SPE of the records' clock.
 * An address filter is written to the file "filter". Events for whole CPUs watch only the caller.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { TRACE_TYPE = 77, MOST_EVENTS = 4096, PAGE = 4096, LOST = 1600, HW_ID = 21, RAW = 0x100 };
enum { FIRST_TRACE_ID = 0x40 };

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
#define MIN(a, b) ((a) < (b) ? (a) : (b))

typedef struct {
    __u64 id, sample_type, head;
    int tid, cpu;
    bool is_on, has_trace_id, overwrites;
    struct perf_event_mmap_page *control;
    char *aux;
    FILE *source;
    char path[256];
} Traced;

static Traced events[MOST_EVENTS];
static int event_count;

__attribute__((constructor)) static void spare_the_workload(void)
{
    if (strncmp(program_invocation_short_name, "per", 3) == 0)
        unsetenv("LD_PRELOAD");
}

static bool is(const char *kind)
{
    return strcmp(getenv("MOCK_AUX") ?: "spe", kind) == 0;
}

static Traced *find(int fd)
{
    __u64 id;
    if (event_count && fd >= 0 && NEXT(ioctl)(fd, PERF_EVENT_IOC_ID, &id) == 0)
        for (int i = 0; i < event_count; i++)
            if (events[i].id == id)
                return &events[i];
    return NULL;
}

long imitate(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long imitate(long number, long a, long b, long c, long d, long e, long f)
{
    if (number != SYS_perf_event_open)
        return NEXT(syscall)(number, a, b, c, d, e, f);
    union {
        struct perf_event_attr attr;
        char bytes[PAGE];
    } copy = {0};
    struct perf_event_attr *attr = &copy.attr;
    memcpy(&copy, (void *)a, ((struct perf_event_attr *)a)->size ?: PERF_ATTR_SIZE_VER0);
    const bool is_traced = attr->type == TRACE_TYPE;
    if (is_traced && (attr->freq || attr->use_clockid || event_count == MOST_EVENTS)) {
        errno = EINVAL;
        return -1;
    }
    attr->type = is_traced ? PERF_TYPE_SOFTWARE : attr->type;
    attr->config = is_traced ? PERF_COUNT_SW_DUMMY : attr->config;
    const int tid = (int)b > 0 ? (int)b : getpid();
    const int fd = NEXT(syscall)(number, attr, (int)b < 0 ? 0 : b, c, d, e, f);
    if (fd >= 0 && is_traced) {
        Traced *event = &events[event_count++];
        *event = (Traced){.sample_type = attr->sample_type,
                          .tid = tid,
                          .cpu = (int)c,
                          .is_on = !attr->disabled || attr->enable_on_exec};
        NEXT(ioctl)(fd, PERF_EVENT_IOC_ID, &event->id);
    }
    return fd;
}

static void *allocate(size_t size)
{
    return NEXT(mmap64)(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static __u64 monotonic_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* How far the records' clock is ahead of CLOCK_MONOTONIC, from the time of a COMM record. */
static __u64 measure_clock_offset(void)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof attr,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .sample_type = PERF_SAMPLE_TIME,
                                   .exclude_kernel = 1,
                                   .comm = 1,
                                   .sample_id_all = 1};
    const int fd = NEXT(syscall)(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    struct perf_event_mmap_page *page =
        NEXT(mmap64)(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    char name[16];
    prctl(PR_GET_NAME, name);
    __u64 least = INT64_MAX;
    for (int i = 0; i < 4; i++) {
        const __u64 before = monotonic_now();
        prctl(PR_SET_NAME, name);
        const __u64 time = ((__u64 *)((char *)page + PAGE + page->data_head))[-1];
        least = MIN((__s64)least, (__s64)(time - before));
    }
    munmap(page, 2 * PAGE);
    close(fd);
    return least;
}

static void add_record(Traced *event, __u32 type, const __u64 *body, size_t count)
{
    struct perf_event_mmap_page *control = event->control;
    __u64 words[16], *end = mempcpy(words + 1, body, count * sizeof *body);
    *end++ = (__u64)event->tid << 32 | event->tid;
    if (event->sample_type & PERF_SAMPLE_TIME)
        *end++ = monotonic_now() + control->time_zero;
    if (event->sample_type & PERF_SAMPLE_CPU)
        *end++ = event->cpu < 0 ? 0 : event->cpu;
    *end++ = event->id;
    const struct perf_event_header header = {.type = type, .size = (end - words) * sizeof *end};
    memcpy(words, &header, sizeof header);
    for (const __u64 *word = words; word < end; word++, control->data_head += sizeof *word)
        memcpy((char *)control + PAGE + control->data_head % control->data_size, word,
               sizeof *word);
}

/* The real ring buffer stays mapped, so that other events can be redirected to it. */
void *mmap64(void *at, size_t size, int access, int flags, int fd, off64_t offset)
{
    Traced *event = flags & MAP_SHARED ? find(fd) : NULL;
    if (!event)
        return NEXT(mmap64)(at, size, access, flags, fd, offset);
    struct perf_event_mmap_page *control = event->control;
    if (!offset) {
        if (NEXT(mmap64)(at, 2 * PAGE, access, flags, fd, 0) == MAP_FAILED)
            return MAP_FAILED;
        control = event->control = allocate(size);
        control->data_size = size - PAGE;
        control->cap_user_time_zero = control->time_mult = 1;
        control->time_zero = is("spe") ? 0 : measure_clock_offset();
        return control;
    }
    const bool is_too_large = getenv("MOCK_AUX_MOST") && size > atol(getenv("MOCK_AUX_MOST"));
    if (is_too_large || control->aux_offset != (__u64)offset || control->aux_size != size ||
        size & (size - 1) || control->aux_offset < PAGE + control->data_size) {
        errno = is_too_large ? EPERM : EINVAL;
        return MAP_FAILED;
    }
    event->overwrites = !(access & PROT_WRITE);
    /* It must precede every time in the trace: until a switch, nothing else names the thread. */
    const __u64 thread = (__u64)event->tid << 32 | event->tid;
    if (!is("spe"))
        add_record(event, PERF_RECORD_ITRACE_START, &thread, 1);
    return event->aux = allocate(size);
}

/* In an overwritten area, Intel's driver gives an offset, and the others a count of bytes. */
static void publish(Traced *event, __u64 flags)
{
    struct perf_event_mmap_page *control = event->control;
    const __u64 before = control->aux_head, size = event->head - before;
    flags |= (is("trbe") ? RAW : 0) | (event->overwrites ? PERF_AUX_FLAG_OVERWRITE : 0);
    control->aux_head =
        event->overwrites && is("pt") ? event->head % control->aux_size : event->head;
    if (size && !is("spe"))
        add_record(event, PERF_RECORD_AUX,
                   (__u64[]){event->overwrites ? control->aux_head : before, size, flags}, 3);
}

static void report_trace_id(Traced *event)
{
    if (!event->has_trace_id && getenv("MOCK_AUX_TRACE_IDS"))
        add_record(event, HW_ID, &(__u64){FIRST_TRACE_ID + (event->cpu < 0 ? 0 : event->cpu)}, 1);
    event->has_trace_id = true;
}

static bool open_source(Traced *event, bool is_first)
{
    const char *name = getenv("MOCK_AUX_FILE") ?: "trace";
    snprintf(event->path, sizeof event->path, "%s.%d", name, event->cpu);
    if (is_first && access(event->path, F_OK) != 0)
        snprintf(event->path, sizeof event->path, "%s", name);
    return (event->source = fopen(event->path, "re"));
}

/* A step ends with a packet, a frame or an operation, and so is not cut by the reader's padding. */
static void step(Traced *event)
{
    const __u64 size = event->control->aux_size, unit = is("spe") ? 64 : 16,
                room = size - unit - (event->head - event->control->aux_tail);
    const bool hurries = getenv("MOCK_AUX_HURRIES");
    const __u64 most = event->overwrites ? UINT32_MAX
                       : hurries         ? room
                                         : MIN(room, size * 3 / 4 - unit);
    report_trace_id(event);
    int byte = 0;
    for (__u64 i = 0; i < most && (byte = getc(event->source)) != EOF; i++)
        event->aux[event->head++ % size] = byte;
    const bool is_full = hurries && byte != EOF;
    if (is_full) {
        fseek(event->source, LOST, SEEK_CUR);
        event->is_on = false;
    }
    if (!event->overwrites)
        publish(event, is_full ? PERF_AUX_FLAG_TRUNCATED : 0);
    if (byte == EOF) {
        fclose(event->source);
        event->source = NULL;
        unlink(event->path);
    }
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    Traced *event = _IOC_TYPE(request) == '$' ? find(fd) : NULL;
    if (event && request == PERF_EVENT_IOC_SET_FILTER) {
        FILE *file = fopen("filter", "we");
        return fputs(argument, file) < 0 || fclose(file) ? -1 : 0;
    }
    if (event && request == PERF_EVENT_IOC_DISABLE && event->is_on && event->overwrites)
        publish(event, 0);
    if (event && (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE))
        event->is_on = request == PERF_EVENT_IOC_ENABLE;
    return NEXT(ioctl)(fd, request, argument);
}

int ppoll(struct pollfd *waits, nfds_t count, const struct timespec *limit, const sigset_t *mask)
{
    bool is_first = true;
    for (Traced *event = events; event < events + event_count; event++) {
        if (event->aux && event->is_on && (event->source || open_source(event, is_first)))
            step(event);
        is_first &= !event->aux;
    }
    return NEXT(ppoll)(waits, count, limit ? &(struct timespec){0, 1000000} : NULL, mask);
}
