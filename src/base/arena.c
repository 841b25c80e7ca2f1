#include "base/arena.h"

#include "base/os/memory.h"

enum { SMALLEST_BLOCK = 512, LARGEST_BLOCK = 64 << 10 };

struct ArenaBlock {
    struct ArenaBlock *next;
    _Alignas(sizeof(u64)) u8 data[];
};

void *arena_alloc(Arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > arena->left || !arena->free) {
        size_t capacity = MAX(size, CLAMP(arena->total, SMALLEST_BLOCK, LARGEST_BLOCK));
        struct ArenaBlock *block = memory_new_populated(1, sizeof *block + capacity);
        block->next = arena->blocks;
        *arena = (Arena){.blocks = block,
                         .free = block->data,
                         .left = capacity,
                         .total = arena->total + capacity};
    }
    void *memory = arena->free;
    arena->free += size;
    arena->left -= size;
    return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(Arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_strdup(Arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1);
}

void arena_adopt(Arena *arena, Arena *other)
{
    struct ArenaBlock **end = &other->blocks;
    while (*end)
        end = &(*end)->next;
    *end = arena->blocks;
    arena->blocks = other->blocks;
    *other = (Arena){0};
}

void arena_clear(Arena *arena)
{
    while (arena->blocks) {
        struct ArenaBlock *block = arena->blocks;
        arena->blocks = block->next;
        g_free(block);
    }
    *arena = (Arena){0};
}
