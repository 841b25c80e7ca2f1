#include "kernel/counters.h"

#include "base/file.h"

#include <sys/ioctl.h>

bool counters_switch(const Counters *counters, const char *name, bool on)
{
    bool is_found = false;
    FOR_EACH(Descriptor, descriptor, counters->descriptors) {
        const EventSpec *spec = descriptor->spec;
        bool is_meant = name ? str_equal(name, spec->event.name) || str_equal(name, spec->typed)
                             : descriptor->leads;
        if (is_meant && spec != counters->tracker) {
            ioctl(descriptor->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
            is_found = true;
        }
    }
    return is_found;
}

void counters_start(const Counters *counters, bool is_tracker)
{
    FOR_EACH(Descriptor, descriptor, counters->descriptors)
        if (descriptor->leads && (descriptor->spec == counters->tracker) == is_tracker &&
            !(descriptor->spec->event.attr.flags & ATTR_ENABLE_ON_EXEC))
            ioctl(descriptor->fd, PERF_EVENT_IOC_ENABLE, 0);
}

CounterReading descriptor_read(const Descriptor *descriptor)
{
    enum { LARGEST_READING = 16 << 10 }; /* the kernel refuses a group that would need more */
    u8 bytes[LARGEST_READING];
    ssize_t size = read(descriptor->fd, bytes, sizeof bytes);
    Cursor in = cursor_over((Bytes){bytes, (size_t)MAX(size, 0)}, false);
    const u64 format = descriptor->spec->event.attr.read_format;
    CounterReading reading = {.value = cursor_u64(&in)};
    reading.enabled = format & PERF_FORMAT_TOTAL_TIME_ENABLED ? cursor_u64(&in) : 0;
    reading.running = format & PERF_FORMAT_TOTAL_TIME_RUNNING ? cursor_u64(&in) : 0;
    if (format & PERF_FORMAT_GROUP) /* the first word was a count, and the leader comes next */
        reading.value = cursor_u64(&in);
    cursor_skip(&in, format & PERF_FORMAT_ID ? sizeof(u64) : 0);
    reading.lost = format & PERF_FORMAT_LOST ? cursor_u64(&in) : 0;
    return reading;
}

void counters_truncate(Counters *counters, guint count)
{
    for (guint i = counters->descriptors->len; i-- > count;) {
        Descriptor *descriptor = &g_array_index(counters->descriptors, Descriptor, i);
        fd_close(&descriptor->fd);
    }
    g_array_set_size(counters->descriptors, count);
}

void counters_clear(Counters *counters)
{
    if (!counters->descriptors)
        return;
    counters_truncate(counters, 0);
    g_clear_pointer(&counters->descriptors, g_array_unref);
    setrlimit(RLIMIT_NOFILE, &counters->file_limit);
}
