#include "kernel/ring.h"

#include <sys/mman.h>
#include <unistd.h>

bool ring_map(Ring *ring, int fd, size_t size)
{
    void *start =
        mmap(NULL, (size_t)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    *ring = (Ring){fd, start == MAP_FAILED ? NULL : start, size};
    return ring->control;
}

void ring_unmap(Ring *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    ring->control = NULL;
}

void ring_drain(const Ring *ring, GByteArray *out)
{
    const u8 *data = (const u8 *)ring->control + getpagesize();
    u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE),
        tail = ring->control->data_tail;
    size_t start = tail & (ring->size - 1), before_wrap = MIN(head - tail, ring->size - start);
    g_byte_array_append(out, data + start, (guint)before_wrap);
    g_byte_array_append(out, data, (guint)(head - tail - before_wrap));
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}
