/* Many small allocations that are freed together. A zeroed Arena is valid and empty. */
#pragma once

#include "base/types.h"

typedef struct {
    struct ArenaBlock *blocks;
    u8 *free;
    size_t left;
    size_t total;
} Arena;

/* The memory is zeroed, aligned to 8 bytes, and never moves. */
void *arena_alloc(Arena *arena, size_t size);
void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_string(Arena *arena, const char *text, size_t length);
char *arena_strdup(Arena *arena, const char *text);
/* Takes ownership of everything in `other`, which is left empty. */
void arena_adopt(Arena *arena, Arena *other);
void arena_clear(Arena *arena);

#define arena_new(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (count)))

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_clear)
