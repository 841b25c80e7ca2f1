#include "events/syscalls/call_memory.h"

/* Bounds what a recording without the ends of calls can pile up. */
enum { MOST_COPIES = 16 };

typedef struct {
    Moment moment;
    u64 address;
    guint start, size; /* in CallMemory.bytes */
} MemoryCopy;

void call_memory_add(CallMemory *memory, Moment moment, u64 address, Bytes bytes)
{
    if (!memory->copies)
        *memory = (CallMemory){.copies = ARRAY_OF(MemoryCopy), .bytes = g_byte_array_new()};
    if (!bytes.size)
        return;
    if (memory->copies->len == MOST_COPIES)
        call_memory_reset(memory);
    ARRAY_ADD(MemoryCopy, memory->copies, .moment = moment, .address = address,
              .start = memory->bytes->len, .size = (guint)bytes.size);
    g_byte_array_append(memory->bytes, bytes.data, (guint)bytes.size);
}

void call_memory_reset(CallMemory *memory)
{
    if (!memory->copies || !memory->copies->len)
        return;
    g_array_set_size(memory->copies, 0);
    g_byte_array_set_size(memory->bytes, 0);
}

void call_memory_clear(CallMemory *memory)
{
    g_clear_pointer(&memory->copies, g_array_unref);
    g_clear_pointer(&memory->bytes, g_byte_array_unref);
}

Bytes call_memory_read(const CallMemory *memory, Moment moment, u64 address, u64 size)
{
    Bytes found = {0};
    if (!memory->copies)
        return found;
    FOR_EACH(MemoryCopy, copy, memory->copies) {
        const u64 offset = address - copy->address;
        if (copy->moment == moment && offset < copy->size &&
            MIN(size, copy->size - offset) >= found.size)
            found = bytes_of(memory->bytes->data + copy->start + offset,
                             MIN(size, copy->size - offset));
    }
    return found;
}
