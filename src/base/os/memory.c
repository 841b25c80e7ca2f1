#include "base/os/memory.h"

#include <sys/mman.h>
#include <unistd.h>

enum { POPULATE_WRITE = 23 }; /* since Linux 5.14, and not in all headers */
enum { WORTH_A_CALL = 32 << 10 };

void memory_advise(Bytes memory, int advice)
{
    const size_t lead = (uintptr_t)memory.data % (size_t)getpagesize();
    if (memory.size)
        madvise((void *)(memory.data - lead), lead + memory.size, advice);
}

void memory_populate(void *memory, size_t size)
{
    if (size >= WORTH_A_CALL)
        memory_advise(bytes_of(memory, size), POPULATE_WRITE);
}

void *memory_new_populated(size_t count, size_t item_size)
{
    void *memory = g_malloc_n(count, item_size);
    memory_populate(memory, count * item_size);
    return count ? memset(memory, 0, count * item_size) : memory;
}
