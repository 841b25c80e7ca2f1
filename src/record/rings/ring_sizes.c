#include "record/rings/ring_sizes.h"

#include "base/os/resources.h"

#include <unistd.h>

enum {
    DEFAULT_RING = 512 << 10,
    RING_FOR_STACKS = 8 << 20, /* 64 ms of whole copies, at the default rate */
    BUSY_RING = 16 << 20,
    LARGEST_RING = 64 << 20,
    SIDE_BAND_RING = 256 << 10,
    SNAPSHOT_AREA = 4 << 20,
    LEAST_RING = 16 << 10,
    MOST_FOR_ALL_RINGS = 256 << 20,
    MOST_FOR_LARGEST_RINGS = 1 << 30,
    MEMORY_DIVISOR = 16,
};

/* Each sample takes the room of a whole stack copy, and hits may come a microsecond apart. */
static bool needs_largest_ring(const Attr *attr)
{
    return attr_is_to_be_unwound(attr) &&
           (attr_takes_every_hit(attr) || attr->flags & ATTR_WRITE_BACKWARD);
}

/* `needed` is what they should have together, if the machine has the memory. */
static u64 most_for_all_rings(u64 needed)
{
    if (needed <= MOST_FOR_ALL_RINGS)
        return MOST_FOR_ALL_RINGS;
    const u64 share = resources_memory() / MEMORY_DIVISOR;
    return CLAMP(share, MOST_FOR_ALL_RINGS, needed);
}

/* A cgroup is not charged for the ring buffers, but is for the reader's copies of them. */
void ring_sizes_fit(RingSizes *sizes, size_t copied_at_once)
{
    const u64 most = sizes->samples > DEFAULT_RING
                         ? resources_memory() / MEMORY_DIVISOR / copied_at_once
                         : DEFAULT_RING;
    while (sizes->samples > MAX(most, DEFAULT_RING) && sizes->samples / 2 >= sizes->least_samples)
        sizes->samples /= 2;
}

u64 ring_sizes_likely(u64 asked)
{
    const u64 cpus = (u64)sysconf(_SC_NPROCESSORS_ONLN), allowed = rings_allowance(),
              most = most_for_all_rings(cpus * RING_FOR_STACKS), each = MIN(allowed, most) / cpus;
    u64 size = BUSY_RING;
    while (size > LEAST_RING && size > each)
        size /= 2;
    return asked ?: size;
}

bool ring_sizes_choose(const Measurement *measurement, const GPtrArray *specs, u64 asked,
                       RingSizes *sizes, GError **error)
{
    const Target *target = &measurement->target;
    const bool is_per_thread = measurement->options->target.per_thread;
    size_t size = DEFAULT_RING, stack = 0;
    FOR_EACH_POINTER(Event, event, specs) {
        stack = MAX(stack, event->attr.sample_stack_user);
        /* Stack copies and tracepoints can fill a default ring buffer in milliseconds. */
        if (event->attr.sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_RAW))
            size = MAX(size, needs_largest_ring(&event->attr) ? LARGEST_RING : BUSY_RING);
    }
    if (asked && asked <= stack)
        return fail(error, ERROR_INVALID,
                    "-m: a buffer of %" PRIu64 " KiB cannot hold even one copy of the stack",
                    asked >> 10);
    const size_t least = MAX(LEAST_RING, 2 * stack),
                 count = (is_per_thread ? target->threads : target->cpus)->len;
    const u64 for_stacks = stack && !is_per_thread ? (u64)count * RING_FOR_STACKS : 0,
              most = most_for_all_rings(
                  MAX(for_stacks, size < LARGEST_RING ? 0 : (u64)MOST_FOR_LARGEST_RINGS));
    while (size > (is_per_thread ? 2 * least : DEFAULT_RING) && size * count > most)
        size /= 2;
    *sizes = (RingSizes){.samples = asked ?: size,
                         .side_band = is_per_thread ? MIN(size / 4, SIDE_BAND_RING)
                                                    : MAX(SIDE_BAND_RING, asked / 8),
                         .least_samples = asked ?: least,
                         .has_stack_copies = stack > 0};
    ring_sizes_fit(sizes, 1);
    return true;
}

void ring_sizes_choose_aux(const AuxReader *reader, u64 asked_for_all, RingSizes *sizes)
{
    const AuxOptions *options = reader->options;
    const Measurement *measurement = reader->measurement;
    const Target *target = &measurement->target;
    /* Drivers fill one half of an area while the other is read. */
    const size_t least = 2 * (size_t)getpagesize(),
                 count = (measurement->options->target.per_thread ? target->threads : target->cpus)
                             ->len;
    const u64 for_snapshot =
                  options->snapshot_size ? BIT(g_bit_storage(options->snapshot_size - 1)) : 0,
              asked = options->area_size ?: MAX(for_snapshot, asked_for_all);
    size_t size = options->takes_snapshots ? SNAPSHOT_AREA : reader->kind->usual_area_size;
    while (size > DEFAULT_RING && size * count > most_for_all_rings(MOST_FOR_LARGEST_RINGS))
        size /= 2;
    sizes->aux = MAX(asked ?: size, least);
    sizes->least_aux = MAX(asked, least);
    sizes->overwrites_aux = options->takes_snapshots;
}
