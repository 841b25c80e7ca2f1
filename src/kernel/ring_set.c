#include "kernel/ring_set.h"

#include "base/file/file.h"
#include "kernel/open_error.h"
#include "system/host.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/ioctl.h>

enum { LEAST_SIDE_BAND = 16 << 10, SMALL_RING = 512 << 10, HIGHEST_WATERMARK = 4 << 20 };

u64 rings_allowance(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (host_is_capable(CAP_IPC_LOCK) || limit.rlim_cur == RLIM_INFINITY || host_paranoia() < 0)
        return UINT64_MAX;
    return limit.rlim_cur + ((u64)host_kernel_setting("perf_event_mlock_kb", 0) << 10) *
                                (u64)sysconf(_SC_NPROCESSORS_ONLN);
}

static size_t size_of(RingKind kind, const RingSizes *sizes)
{
    return MAX(kind == RING_SIDE_BAND ? sizes->side_band : sizes->samples, (size_t)getpagesize());
}

static void ring_clear(void *ring)
{
    ring_unmap(ring);
    fd_close(&((Ring *)ring)->fd);
}

/*
 * Before Linux 6.2, a thread's groups with a hardware event are in a different context from its
 * other groups, and a per-thread ring buffer serves only one context. Returns the group's hardware
 * event, or NULL.
 */
static const Attr *hardware_of_group(const EventDescriptor *leader, const EventDescriptor *end)
{
    for (const EventDescriptor *member = leader;
         member < end && (member == leader || !member->leads); member++) {
        const Attr *attr = &member->spec->event.attr;
        if (attr_is_generic(attr) || attr->type == PERF_TYPE_RAW ||
            event_spec_is_in_core(member->spec))
            return attr;
    }
    return NULL;
}

/*
 * A ring buffer belongs to an event, and stops waking its reader when that event's thread exits. So
 * each is owned by a disabled event, opened on perch itself wherever the kernel allows that. The
 * owner is a copy of `hardware`, if given. An AUX area can be owned only by the tracing event.
 */
static Ring open_owner(const EventDescriptor *descriptor, const Attr *hardware, RingKind kind,
                       const RingSizes *sizes)
{
    if (kind == RING_TRACED)
        return (Ring){.fd = fcntl(descriptor->fd, F_DUPFD_CLOEXEC, 0),
                      .kind = kind,
                      .site = descriptor->site,
                      .aux_index = descriptor_aux_index(descriptor)};
    const Attr *like = &descriptor->spec->event.attr;
    Attr owner = hardware ? *hardware : DUMMY_ATTR;
    owner.clockid = like->clockid;
    owner.wakeup = (kind == RING_SIDE_BAND ? sizes->wakes_on_side_band : sizes->samples_are_urgent)
                       ? 1
                       : (u32)MIN(size_of(kind, sizes) / 4, HIGHEST_WATERMARK);
    owner.flags = (owner.flags & ~(ATTR_ENABLE_ON_EXEC | ATTR_WRITE_BACKWARD)) | ATTR_DISABLED |
                  ATTR_WATERMARK | (like->flags & (ATTR_USE_CLOCKID | ATTR_WRITE_BACKWARD));
    const EventSite site = descriptor->site;
    return (Ring){
        .fd = event_open(&owner, site.cpu < 0 ? site : (EventSite){.tid = 0, .cpu = site.cpu}, -1),
        .kind = kind,
        .is_unpolled = kind == RING_OVERWRITTEN,
        .site = site,
        .rate_divisor = 1};
}

static RingKind kind_for(const Counters *counters, const EventSpec *spec)
{
    if (spec == counters->tracking_event || spec->tracks_kernel)
        return RING_SIDE_BAND;
    if (spec->event.is_traced)
        return RING_TRACED;
    return spec->event.attr.flags & ATTR_WRITE_BACKWARD ? RING_OVERWRITTEN : RING_SAMPLES;
}

/* Fills `outputs` with the owner's fd for each descriptor, or -1 if the descriptor's thread has
 * exited or it is itself the owner. */
static bool open_owners(const Counters *counters, const RingSizes *sizes, GArray *rings,
                        GArray *outputs, GError **error)
{
    g_autoptr(InternTable) known = intern_table_new(sizeof(Ring));
    const Attr *hardware = NULL;
    FOR_EACH(EventDescriptor, descriptor, counters->descriptors) {
        const EventSite site = descriptor->site;
        if (descriptor->leads)
            hardware = site.cpu < 0 ? hardware_of_group(descriptor, descriptor_end) : NULL;
        const RingKind kind = kind_for(counters, descriptor->spec);
        const int key[] = {(int)kind, site.cpu, site.cpu < 0 ? site.tid : 0, hardware != NULL};
        Ring *ring = intern_find(known, key, sizeof key);
        const bool is_owner = !ring && kind == RING_TRACED;
        if (!ring) {
            ring = intern(known, key, sizeof key);
            *ring = open_owner(descriptor, hardware, kind, sizes);
            if (ring->fd >= 0)
                g_array_append_val(rings, *ring);
            else if (errno == EMFILE)
                return open_error_explain_file_limit(2 * (size_t)counters->descriptors->len, error);
            else if (errno != ESRCH)
                return open_error_explain(descriptor->spec, site, errno, error);
        }
        g_array_append_vals(outputs, is_owner ? &(int){-1} : &ring->fd, 1);
    }
    return true;
}

/* Returns 0, or the errno. */
static int map_all(const GArray *rings, const RingSizes *sizes)
{
    FOR_EACH(Ring, ring, rings)
        if (!ring_map(ring, size_of(ring->kind, sizes)) ||
            (ring->kind == RING_TRACED && !ring_map_aux(ring, sizes->aux, sizes->overwrites_aux)))
            return errno;
    return 0;
}

static bool shrink_data(RingSizes *sizes)
{
    const bool samples_can = sizes->samples / 2 >= sizes->least_samples;
    /* Stack copies fill a small ring buffer in milliseconds, while side-band records that wake the
     * reader need little room. */
    const bool is_side_band_first =
        sizes->side_band >= sizes->samples ||
        (sizes->has_stack_copies && sizes->wakes_on_side_band && sizes->samples <= SMALL_RING);
    if (sizes->side_band > LEAST_SIDE_BAND && (is_side_band_first || !samples_can))
        sizes->side_band /= 2;
    else if (samples_can)
        sizes->samples /= 2;
    else
        return false;
    return true;
}

/* A trace is far larger than the records beside it, so its area stays the largest. */
static bool shrink(RingSizes *sizes)
{
    enum { AUX_TO_DATA = 4 };
    const bool aux_can = sizes->aux > sizes->least_aux;
    if ((!aux_can || sizes->aux <= AUX_TO_DATA * sizes->samples) && shrink_data(sizes))
        return true;
    sizes->aux /= aux_can ? 2 : 1;
    return aux_can;
}

/* The kernel also says ENOMEM if a trace's driver cannot set up its AUX area. */
static void explain_unmapped(const Counters *counters, size_t total, int cause, GError **error)
{
    FOR_EACH(EventDescriptor, descriptor, counters->descriptors) {
        if (cause == ENOMEM && pmu_trace_type(descriptor->spec->pmu) == AUXTRACE_CS_ETM) {
            error_set(error, ERROR_UNSUPPORTED,
                      "the kernel cannot set up %s: a CPU has no path to the sink, or memory is "
                      "short (choose a sink with cs_etm/@NAME/, CPUs with -C, or a smaller -m)",
                      descriptor->spec->event.name);
            return;
        }
    }
    open_error_explain_memory(total, cause, error);
}

GArray *rings_open(const Counters *counters, RingSizes *sizes, GError **error)
{
    g_autoptr(GArray) rings = ARRAY_OF(Ring);
    g_autoptr(GArray) outputs = ARRAY_OF(int);
    g_array_set_clear_func(rings, ring_clear);
    /* The wake-up watermark depends on the size and is fixed when the owner is opened, so each
     * smaller size needs new owners. */
    for (;; g_array_set_size(rings, 0), g_array_set_size(outputs, 0)) {
        if (!open_owners(counters, sizes, rings, outputs, error))
            return NULL;
        const int cause = map_all(rings, sizes);
        if (!cause)
            break;
        size_t total = 0;
        FOR_EACH(Ring, ring, rings)
            total += size_of(ring->kind, sizes) + (ring->kind == RING_TRACED ? sizes->aux : 0);
        if (!shrink(sizes)) {
            explain_unmapped(counters, total, cause, error);
            return NULL;
        }
    }
    for (guint i = 0; i < outputs->len; i++) {
        const EventDescriptor *descriptor =
            &g_array_index(counters->descriptors, EventDescriptor, i);
        const int output = g_array_index(outputs, int, i);
        if (output >= 0 && ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, output) != 0)
            return fail_null(error, error_kind(errno),
                             "%s cannot share a buffer with the other events: %s",
                             descriptor->spec->event.name, g_strerror(errno));
    }
    return g_steal_pointer(&rings);
}

GArray *rings_take_samples(GArray *rings, const GArray *cpus)
{
    GArray *taken = ARRAY_OF(Ring);
    g_array_set_clear_func(taken, ring_clear);
    for (guint i = rings->len; i--;) {
        Ring *ring = &g_array_index(rings, Ring, i);
        if (ring->kind != RING_SAMPLES || !sorted_ints_have(cpus, ring->site.cpu))
            continue;
        g_array_prepend_vals(taken, ring, 1);
        *ring = (Ring){.fd = -1};
        g_array_remove_index(rings, i);
    }
    return taken;
}

void rings_header_init(Header *header, const GPtrArray *specs)
{
    header_init(header);
    FOR_EACH_POINTER(Event, event, specs) {
        const Bytes ids = {.data = (const u8 *)event->ids->data,
                           .size = event->ids->len * sizeof(u64)};
        if (!header_add_event(header, &event->attr, cursor_over(ids, false)))
            break;
        Event *copy = header->events->pdata[header->events->len - 1];
        copy->name = g_strdup(event->name);
        copy->group_name = g_strdup(event->group_name);
        copy->leader = event->leader;
    }
}
