#include "kernel/counters.h"

#include "base/error.h"
#include "base/file.h"
#include "system/core_pmu.h"
#include "system/cpu_list.h"
#include "system/host.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* The largest sample must fit. */
enum { SMALLEST_RING = 128 << 10 };

static int open_counter(const Attr *attr, pid_t pid, int cpu)
{
    Attr encoded = attr_encode(attr);
    return (int)syscall(SYS_perf_event_open, &encoded, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* On a hybrid processor, a hardware event that names no PMU is refused for all but one kind of
 * core. */
static int open_on_any_core(const Event *event, pid_t pid, int cpu)
{
    Attr attr = event->attr;
    int fd = open_counter(&attr, pid, cpu), cause = errno;
    bool is_generic = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE;
    u32 pmu = fd < 0 && cause == ENOENT && (is_generic || attr.type == PERF_TYPE_RAW)
                  ? core_pmu_type(HOST_PMUS, cpu)
                  : 0;
    errno = cause;
    if (!pmu)
        return fd;
    if (is_generic)
        attr.config |= (u64)pmu << PERF_PMU_TYPE_SHIFT;
    else
        attr.type = pmu;
    return open_counter(&attr, pid, cpu);
}

static bool is_denial(int cause)
{
    return cause == EACCES || cause == EPERM;
}

/* Why the kernel would refuse the event even on perch's own user code; 0 if it would not. */
static int probe(Attr attr)
{
    attr.flags |= ATTR_DISABLED | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
    auto_fd fd = open_counter(&attr, 0, -1);
    return fd < 0 ? errno : 0;
}

bool counter_exists(const Attr *attr)
{
    int cause = probe(*attr);
    return !cause || is_denial(cause);
}

/* Counts of lost samples came with Linux 6.0, and build ids in mmap records with 5.12. */
static void drop_what_is_too_new(GPtrArray *events)
{
    bool counts_losses =
        probe((Attr){PERF_TYPE_SOFTWARE, .read_format = PERF_FORMAT_LOST}) != EINVAL;
    bool gives_build_ids = probe((Attr){PERF_TYPE_SOFTWARE, .flags = ATTR_BUILD_ID}) != EINVAL;
    FOR_EACH_POINTER(Event, event, events) {
        event->attr.read_format &= counts_losses ? UINT64_MAX : ~(u64)PERF_FORMAT_LOST;
        event->attr.flags &= gives_build_ids ? UINT64_MAX : ~ATTR_BUILD_ID;
    }
}

/* Gives up something that the user did not ask for, in the hope that the kernel will then agree. */
static bool concede(Event *event, int cause)
{
    Attr *attr = &event->attr;
    /* Precision may differ between kinds of core. The rest must be the same on every CPU. */
    const bool is_denied = is_denial(cause) && !event->ids->len;
    if ((cause == EINVAL || cause == EOPNOTSUPP) && event->wants_most_precision &&
        attr_precision(attr)) {
        attr->flags -= BIT(ATTR_PRECISE_SHIFT);
    } else if (is_denied && !(attr->flags & (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER)) &&
               attr->type != PERF_TYPE_TRACEPOINT) {
        attr->flags |= ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
        g_autofree char *name =
            g_strconcat(event->name, strchr(event->name, ':') ? "u" : ":u", NULL);
        event_set_name(event, name, strlen(name));
    } else if (is_denied && attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
               !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL)) {
        attr->flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
    } else {
        return false;
    }
    return true;
}

static bool explain(const Event *event, int cause, GError **error)
{
    if (is_denial(cause))
        return fail(error,
                    "no permission to record %s: kernel.perf_event_paranoid is %" PRId64
                    " (run perch with sudo, or give it CAP_PERFMON)",
                    event->name, host_kernel_setting("perf_event_paranoid", 2));
    if (cause == ENOENT || cause == ENODEV || cause == EOPNOTSUPP)
        return fail(error,
                    "this machine cannot sample %s (virtual machines often have no hardware "
                    "counters; try -e cpu-clock)",
                    event->name);
    return fail(error, "the kernel refuses to record %s: %s", event->name, g_strerror(cause));
}

static void allow_more_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool counters_open(Counters *counters, GPtrArray *events, pid_t pid, GError **error)
{
    *counters = (Counters){cpu_list_online(error), ARRAY_OF(int), ARRAY_OF(Ring)};
    if (!counters->cpus)
        return false;
    allow_more_descriptors();
    drop_what_is_too_new(events);
    FOR_EACH_POINTER(Event, event, events) {
        FOR_EACH(int, cpu, counters->cpus) {
            int fd;
            while ((fd = open_on_any_core(event, pid, *cpu)) < 0) {
                int cause = errno;
                if (!concede(event, cause))
                    return explain(event, cause, error);
            }
            g_array_append_val(counters->fds, fd);
            u64 id;
            if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
                return explain(event, errno, error);
            g_array_append_val(event->ids, id);
        }
    }
    return true;
}

static void unmap_rings(Counters *counters)
{
    FOR_EACH(Ring, ring, counters->rings)
        ring_unmap(ring);
}

static int map_rings(Counters *counters, size_t size)
{
    g_array_set_size(counters->rings, counters->cpus->len);
    for (guint i = 0; i < counters->cpus->len; i++) {
        if (!ring_map(&g_array_index(counters->rings, Ring, i),
                      g_array_index(counters->fds, int, i), size)) {
            int cause = errno;
            unmap_rings(counters);
            return cause;
        }
    }
    return 0;
}

bool counters_map_rings(Counters *counters, size_t size, bool may_shrink, GError **error)
{
    for (int cause; (cause = map_rings(counters, size)); size /= 2)
        if (!may_shrink || size <= SMALLEST_RING)
            return fail(error,
                        "cannot lock %zu KiB for each CPU's samples: %s (use a smaller -m, or "
                        "raise ulimit -l)",
                        size >> 10, g_strerror(cause));
    const int *fds = (const int *)counters->fds->data;
    for (guint i = counters->cpus->len; i < counters->fds->len; i++)
        if (ioctl(fds[i], PERF_EVENT_IOC_SET_OUTPUT, fds[i % counters->cpus->len]) != 0)
            return fail(error, "the events cannot share a buffer: %s", g_strerror(errno));
    return true;
}

void counters_disable(const Counters *counters)
{
    FOR_EACH(int, fd, counters->fds)
        ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
}

u64 counters_lost(const Counters *counters, const Event *event)
{
    u64 lost = 0;
    for (guint i = 0; i < counters->cpus->len && event->attr.read_format & PERF_FORMAT_LOST; i++) {
        struct {
            u64 value, id, lost;
        } reading;
        if (read(g_array_index(counters->fds, int, event->index * counters->cpus->len + i),
                 &reading, sizeof reading) == sizeof reading)
            lost += reading.lost;
    }
    return lost;
}

void counters_clear(Counters *counters)
{
    if (!counters->fds)
        return;
    unmap_rings(counters);
    FOR_EACH(int, fd, counters->fds)
        fd_close(fd);
    g_clear_pointer(&counters->cpus, g_array_unref);
    g_clear_pointer(&counters->fds, g_array_unref);
    g_clear_pointer(&counters->rings, g_array_unref);
}
