/* Preloaded, it says on standard error how large each large call of memcpy and memset is. */
#include <stdio.h>

enum { LARGE = 10000 };

void *memcpy(void *to, const void *from, size_t size)
{
    if (size >= LARGE)
        dprintf(2, "memcpy %zu\n", size);
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    if (size >= LARGE)
        dprintf(2, "memset %zu\n", size);
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = (char)byte;
    return to;
}
