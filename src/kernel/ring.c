#include "kernel/ring.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

bool ring_map(Ring *ring, size_t size)
{
    /* A read-only mapping has no data_tail, which tells the kernel to overwrite old records. */
    int access = ring->kind == RING_OVERWRITTEN ? PROT_READ : PROT_READ | PROT_WRITE;
    void *start = mmap(NULL, (size_t)getpagesize() + size, access, MAP_SHARED, ring->fd, 0);
    ring->control = start == MAP_FAILED ? NULL : start;
    ring->size = size;
    return ring->control;
}

bool ring_map_aux(Ring *ring, size_t size, bool is_overwritten)
{
    ring->control->aux_offset = (u64)getpagesize() + ring->size;
    ring->control->aux_size = ring->aux_size = size;
    void *start = mmap(NULL, size, is_overwritten ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED,
                       ring->fd, (off_t)ring->control->aux_offset);
    ring->aux = start == MAP_FAILED ? NULL : start;
    return ring->aux;
}

void ring_unmap(Ring *ring)
{
    if (ring->aux)
        munmap((void *)g_steal_pointer(&ring->aux), ring->aux_size);
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    ring->control = NULL;
}

static u64 head_of(const Ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* A 32-bit kernel's positions wrap at 4 GiB, though their fields are of 64 bits. */
static size_t distance(u64 from, u64 to)
{
    return (size_t)(to - from);
}

bool ring_is_empty(const Ring *ring)
{
    return distance(ring->control->data_tail, head_of(ring)) == 0;
}

bool ring_is_half_full(const Ring *ring)
{
    return ring->kind != RING_OVERWRITTEN &&
           distance(ring->control->data_tail, head_of(ring)) > ring->size / 2;
}

static void release_to(Ring *ring, u64 tail)
{
    /* These sizes include the LOST record that the kernel may have to write first. */
    enum { SMALL_RECORD = 128, LARGEST_SIDE_BAND_RECORD = PATH_MAX + 256 };
    const u64 before = ring->control->data_tail;
    __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    const u64 wanted =
        ring->kind == RING_SIDE_BAND ? MIN(LARGEST_SIDE_BAND_RECORD, ring->size / 2) : SMALL_RECORD;
    ring->was_full |= distance(before, head_of(ring)) + wanted > ring->size;
}

static void copy_around(Bytes area, u64 position, size_t size, GByteArray *out)
{
    size_t start = position & (area.size - 1), before_wrap = MIN(size, area.size - start);
    g_byte_array_append(out, area.data + start, (guint)before_wrap);
    g_byte_array_append(out, area.data, (guint)(size - before_wrap));
}

static void copy_out(const Ring *ring, u64 position, size_t size, GByteArray *out)
{
    copy_around(bytes_of((const u8 *)ring->control + getpagesize(), ring->size), position, size,
                out);
}

/* The oldest record, which comes last, may have been partly overwritten and is then dropped.
 * Returns the number of records. */
static guint append_reversed(Bytes newest_first, GByteArray *out)
{
    g_autoptr(GArray) records = ARRAY_OF(Bytes);
    Cursor rest = cursor_over(newest_first, false);
    for (Record record; record_next(&rest, &record);)
        ARRAY_ADD(Bytes, records, .data = record.bytes, .size = record.size);
    for (guint i = records->len; i--;) {
        const Bytes record = g_array_index(records, Bytes, i);
        g_byte_array_append(out, record.data, (guint)record.size);
    }
    return records->len;
}

/* In a backward ring buffer the head moves down, and points at the newest record. */
static void drain_backwards(Ring *ring, GByteArray *out)
{
    /* Pausing loses samples, so pause only if the kernel might overwrite what is being copied. */
    const bool pauses = distance(head_of(ring), ring->taken_to) > ring->size / 2;
    if (pauses)
        ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
    const u64 head = head_of(ring);
    g_autoptr(GByteArray) copy = g_byte_array_new();
    copy_out(ring, head, MIN(distance(head, ring->taken_to), ring->size), copy);
    const size_t intact = ring->size - MIN(distance(head_of(ring), head), ring->size);
    if (pauses)
        ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
    const size_t kept = MIN(copy->len, intact);
    const u64 count = append_reversed(bytes_of(copy->data, kept), out);
    ring->overwritten += count * (distance(head, ring->taken_to) - kept) / MAX(kept, 1);
    ring->taken_to = head;
}

void ring_drain(Ring *ring, GByteArray *out)
{
    if (ring->kind == RING_OVERWRITTEN) {
        drain_backwards(ring, out);
        return;
    }
    const u64 head = head_of(ring), tail = ring->control->data_tail;
    copy_out(ring, tail, distance(tail, head), out);
    release_to(ring, head);
}

/* A sample with a stack copy spans pages, and has fields at both ends. `size` is a guess. */
static void prefetch_record(const Ring *ring, const u8 *data, u64 position, size_t size)
{
    enum { FIELDS_BEFORE_STACK = 8 * CACHE_LINE };
    for (size_t offset = 0; offset < FIELDS_BEFORE_STACK; offset += CACHE_LINE)
        __builtin_prefetch(data + ((position + offset) & (ring->size - 1)));
    __builtin_prefetch(data + ((position + size - 1) & (ring->size - 1)));
}

void ring_drain_through(Ring *ring, RecordCopier *copy, void *context, GByteArray *out)
{
    const u8 *data = (const u8 *)ring->control + getpagesize();
    const u64 head = head_of(ring);
    g_autoptr(GByteArray) wrapped = g_byte_array_new();
    for (u64 tail = ring->control->data_tail; distance(tail, head);) {
        const size_t start = tail & (ring->size - 1);
        Record record = record_at(data + start, false, 0);
        if (start + record.size > ring->size) {
            copy_out(ring, tail, record.size, g_byte_array_set_size(wrapped, 0));
            record.bytes = wrapped->data;
        }
        prefetch_record(ring, data, tail + record.size, record.size);
        copy(context, &record, out);
        tail += record.size;
        release_to(ring, tail);
    }
}

void ring_peek(const Ring *ring, RecordCopier *copy, void *context, GByteArray *out)
{
    enum { START = 128 };
    const u64 head = head_of(ring), size = MIN(distance(head, ring->taken_to), ring->size);
    g_autoptr(GByteArray) start = g_byte_array_new();
    for (u64 at = 0; at < size;) {
        copy_out(ring, head + at, START, g_byte_array_set_size(start, 0));
        Record record = record_at(start->data, false, 0);
        at += record.size;
        /* The kernel is still writing, over the oldest records. */
        if (record.size < RECORD_HEADER_SIZE || at + distance(head_of(ring), head) > ring->size)
            break;
        record.size = MIN(record.size, START);
        copy(context, &record, out);
    }
}

u64 ring_aux_head(const Ring *ring)
{
    return __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE);
}

void ring_copy_aux(const Ring *ring, u64 position, size_t size, GByteArray *out)
{
    copy_around(bytes_of(ring->aux, ring->aux_size), position, size, out);
}

void ring_release_aux(Ring *ring, u64 tail)
{
    __atomic_store_n(&ring->control->aux_tail, tail, __ATOMIC_RELEASE);
}
