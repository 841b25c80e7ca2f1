#include "record/jit/code_watch.h"

#include "base/file/file.h"
#include "kernel/clock.h"

#include <errno.h>
#include <fcntl.h>

enum {
    /* A JVM patches calls and entries in live code, a few bytes at a time. New code differs in
     * nearly all. */
    CELL = 32,
    LARGEST_PATCH = 16,
    CELLS = CODE_WATCH_BLOCK / CELL,
    MOST_BLOCKS = 512,
    BLOCKS_OF_A_LOOK = 16,
};

#define LOOK_INTERVAL (20 * NS_PER_MS)

typedef struct {
    u64 after, by;
} Change;

typedef struct {
    u64 start, read_at;
    Change *untold; /* the last of each cell; or NULL */
    u8 bytes[CODE_WATCH_BLOCK];
} Block;

struct CodeWatch {
    int memory;
    GPtrArray *blocks;
    guint next;
    u64 looked_at;
    bool has_news, is_partial, has_told_partial;
};

static void block_free(Block *block)
{
    g_free(block->untold);
    g_free(block);
}

CodeWatch *code_watch_new(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    CodeWatch *watch = g_new(CodeWatch, 1);
    *watch = (CodeWatch){open(path, O_RDONLY | O_CLOEXEC), POINTERS_FREED_BY(block_free)};
    watch->is_partial = watch->memory < 0 && (errno == EACCES || errno == EPERM);
    return watch;
}

void code_watch_free(CodeWatch *watch)
{
    fd_close(&watch->memory);
    g_ptr_array_unref(watch->blocks);
    g_free(watch);
}

/* What cannot be read is left as it is. */
static void read_block(const CodeWatch *watch, u64 start, u8 *bytes)
{
    for (size_t done = 0; done < CODE_WATCH_BLOCK;) {
        const ssize_t count =
            pread(watch->memory, bytes + done, CODE_WATCH_BLOCK - done, (off_t)(start + done));
        if (!count)
            return; /* it has exited */
        done += count > 0 ? (size_t)count : (size_t)getpagesize();
    }
}

void code_watch_add(CodeWatch *watch, u64 address)
{
    const u64 start = address - address % CODE_WATCH_BLOCK;
    if (watch->memory < 0 || start > INT64_MAX - CODE_WATCH_BLOCK)
        return;
    FOR_EACH_POINTER(Block, block, watch->blocks)
        if (block->start == start)
            return;
    if (watch->blocks->len == MOST_BLOCKS) {
        watch->is_partial = true;
        return;
    }
    Block *block = g_new0(Block, 1);
    block->start = start;
    block->read_at = clock_now(CLOCK_MONOTONIC);
    read_block(watch, start, block->bytes);
    g_ptr_array_add(watch->blocks, block);
}

/* Zeros are no code, and what fills them takes nothing's place. */
static bool is_replaced(const u8 *before, const u8 *now)
{
    if (memcmp(before, now, CELL) == 0)
        return false;
    unsigned differing = 0, used = 0;
    for (unsigned i = 0; i < CELL; i++) {
        differing += before[i] != now[i];
        used |= before[i];
    }
    return used && differing > LARGEST_PATCH;
}

static void look_at(CodeWatch *watch, Block *block, u8 *now)
{
    const u64 began_at = clock_now(CLOCK_MONOTONIC);
    memcpy(now, block->bytes, CODE_WATCH_BLOCK);
    read_block(watch, block->start, now);
    const Change change = {block->read_at, clock_now(CLOCK_MONOTONIC)};
    block->read_at = began_at;
    if (memcmp(now, block->bytes, CODE_WATCH_BLOCK) == 0)
        return;
    for (size_t cell = 0; cell < CELLS; cell++) {
        if (!is_replaced(block->bytes + cell * CELL, now + cell * CELL))
            continue;
        block->untold = block->untold ?: g_new0(Change, CELLS);
        block->untold[cell] = change;
        watch->has_news = true;
    }
    memcpy(block->bytes, now, CODE_WATCH_BLOCK);
}

void code_watch_look(CodeWatch *watch)
{
    const u64 now = clock_now(CLOCK_MONOTONIC);
    if (now - watch->looked_at < LOOK_INTERVAL)
        return;
    watch->looked_at = now;
    g_autofree u8 *space = g_malloc(CODE_WATCH_BLOCK);
    for (guint i = 0; i < MIN(watch->blocks->len, BLOCKS_OF_A_LOOK); i++)
        look_at(watch, watch->blocks->pdata[watch->next++ % watch->blocks->len], space);
}

static void tell_of_block(const Block *block, JitCopy *map)
{
    for (size_t cell = 0, end; cell < CELLS; cell = end) {
        const Change change = block->untold[cell];
        for (end = cell + 1; end < CELLS && block->untold[end].by == change.by;)
            end++;
        if (!change.by)
            continue;
        g_autofree char *line =
            g_strdup_printf("%" PRIx64 " %zx -\n", block->start + cell * CELL, (end - cell) * CELL);
        jit_copy_note(
            map, &(MapLogEntry){change.after, change.by, MAP_LOG_REPLACED, bytes_of_string(line)});
    }
}

void code_watch_tell(CodeWatch *watch, JitCopy *map)
{
    if (watch->is_partial && !watch->has_told_partial)
        jit_copy_note(map, &(MapLogEntry){.flags = MAP_LOG_UNWATCHED});
    watch->has_told_partial = watch->is_partial;
    if (!watch->has_news)
        return;
    watch->has_news = false;
    FOR_EACH_POINTER(Block, block, watch->blocks) {
        if (block->untold)
            tell_of_block(block, map);
        g_clear_pointer(&block->untold, g_free);
    }
}
