#include "kernel/counters.h"

#include "base/file/file.h"
#include "base/os/cleanup_process.h"
#include "kernel/clock.h"

#include <sys/ioctl.h>

enum { FORK_MICROSECONDS = 1000 };

typedef struct {
    const char *name; /* NULL: all */
    bool of_tracking_event, skips_enable_on_exec, only_once;
} Selector;

static bool is_tracking(const Counters *counters, const EventSpec *spec)
{
    return spec == counters->tracking_event || spec->is_always_on;
}

static bool is_selected(const Counters *counters, const EventDescriptor *descriptor,
                        Selector selector)
{
    const EventSpec *spec = descriptor->spec;
    if (is_tracking(counters, spec) != selector.of_tracking_event)
        return false;
    return selector.name
               ? str_equal(selector.name, spec->event.name) || str_equal(selector.name, spec->typed)
               : descriptor->leads;
}

static bool switch_groups(const Counters *counters, Selector selector, bool on)
{
    bool any = false, any_inherited = false;
    EventDescriptor *leader = (EventDescriptor *)counters->descriptors->data;
    FOR_EACH(EventDescriptor, descriptor, counters->descriptors) {
        leader = descriptor->leads ? descriptor : leader;
        if (!is_selected(counters, descriptor, selector))
            continue;
        leader->is_on = on;
        if (selector.skips_enable_on_exec && leader->starts_on_exec)
            continue;
        ioctl(leader->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
        any = true;
        any_inherited |= leader->spec->event.attr.flags & ATTR_INHERIT;
    }
    /* The kernel misses a child that is being forked during the ioctl. The child keeps the old
     * state and can pass it back to its parent, so repeat the ioctl once the fork has had time to
     * finish. */
    if (any_inherited && !selector.only_once) {
        g_usleep(FORK_MICROSECONDS);
        selector.only_once = true;
        switch_groups(counters, selector, on);
    }
    return any;
}

bool counters_switch(const Counters *counters, const char *name, bool on)
{
    return switch_groups(counters, (Selector){.name = name}, on);
}

void counters_start(const Counters *counters)
{
    switch_groups(counters, (Selector){.skips_enable_on_exec = true}, true);
}

void counters_start_tracking(const Counters *counters)
{
    switch_groups(counters, (Selector){.of_tracking_event = true, .skips_enable_on_exec = true},
                  true);
}

bool counters_any_on(const Counters *counters)
{
    FOR_EACH(EventDescriptor, descriptor, counters->descriptors)
        if (descriptor->is_on && !is_tracking(counters, descriptor->spec))
            return true;
    return false;
}

void counters_resume(const Counters *counters)
{
    switch_groups(counters, (Selector){.only_once = true}, true);
}

void counters_stop(const Counters *counters)
{
    switch_groups(counters, (Selector){.only_once = true}, false);
}

void counters_switch_traces(const Counters *counters, const EventSite *site, bool on)
{
    bool is_group_on = false;
    FOR_EACH(EventDescriptor, descriptor, counters->descriptors) {
        const EventSite own = descriptor->site;
        is_group_on = descriptor->leads ? descriptor->is_on : is_group_on;
        if (is_group_on && descriptor->spec->event.is_traced &&
            (!site || (own.cpu == site->cpu && (own.cpu >= 0 || own.tid == site->tid))))
            ioctl(descriptor->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

CounterReading descriptor_read(const EventDescriptor *descriptor)
{
    enum { LARGEST_READING = 16 << 10 }; /* the kernel refuses a group that would need more */
    u8 bytes[LARGEST_READING];
    ssize_t size = read(descriptor->fd, bytes, sizeof bytes);
    Cursor in = cursor_over(bytes_of(bytes, (size_t)MAX(size, 0)), false);
    const u64 format = descriptor->spec->event.attr.read_format;
    CounterReading reading = {.value = cursor_u64(&in)};
    reading.enabled = format & PERF_FORMAT_TOTAL_TIME_ENABLED ? cursor_u64(&in) : 0;
    reading.running = format & PERF_FORMAT_TOTAL_TIME_RUNNING ? cursor_u64(&in) : 0;
    /* For a group, the first word was a count. Every member follows, the leader first. */
    const bool is_group = format & PERF_FORMAT_GROUP;
    u64 id, own_id = 0;
    if (is_group && !descriptor->leads)
        ioctl(descriptor->fd, PERF_EVENT_IOC_ID, &own_id);
    do {
        reading.value = is_group ? cursor_u64(&in) : reading.value;
        id = format & PERF_FORMAT_ID ? cursor_u64(&in) : 0;
        reading.lost = format & PERF_FORMAT_LOST ? cursor_u64(&in) : 0;
    } while (own_id && id != own_id && !in.overrun);
    return reading;
}

void counters_truncate(Counters *counters, guint count)
{
    for (guint i = counters->descriptors->len; i-- > count;)
        close(g_array_index(counters->descriptors, EventDescriptor, i).fd);
    g_array_set_size(counters->descriptors, count);
}

/* Each close holds a kernel lock, so pause to let other programs take it. */
static void close_with_pauses(const void *descriptors)
{
    FOR_EACH(int, fd, (const GArray *)descriptors) {
        const u64 start = clock_now(CLOCK_MONOTONIC);
        close(*fd);
        usleep((useconds_t)MIN((clock_now(CLOCK_MONOTONIC) - start) / 1000, G_USEC_PER_SEC / 2));
    }
}

/*
 * The last close of a tracepoint takes tens of milliseconds, and system calls have hundreds of
 * tracepoints. So a background process takes them over, and closes them once the returned
 * descriptor is closed. One tracepoint is not worth a process.
 */
static int hand_over_slow(const Counters *counters)
{
    g_autoptr(GArray) slow = ARRAY_OF(int);
    g_autoptr(GHashTable) specs = g_hash_table_new(NULL, NULL);
    FOR_EACH(EventDescriptor, descriptor, counters->descriptors) {
        if (descriptor->is_slow_to_close) {
            g_array_append_val(slow, descriptor->fd);
            g_hash_table_add(specs, descriptor->spec);
        }
    }
    return g_hash_table_size(specs) > 1
               ? cleanup_process_start("event-closer", slow, close_with_pauses, slow)
               : -1;
}

void counters_clear(Counters *counters)
{
    if (!counters->descriptors)
        return;
    G_GNUC_UNUSED auto_fd lifeline = counters->is_embedded ? -1 : hand_over_slow(counters);
    counters_truncate(counters, 0);
    g_clear_pointer(&counters->descriptors, g_array_unref);
    if (!counters->is_embedded)
        setrlimit(RLIMIT_NOFILE, &counters->file_limit);
}
