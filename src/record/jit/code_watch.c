#include "record/jit/code_watch.h"

#include "base/file/file.h"
#include "kernel/clock.h"

#include <errno.h>
#include <fcntl.h>

enum {
    /* A JVM patches calls and entry points in live code, a few bytes at a time. New code differs in
     * nearly every byte of a cell. */
    CELL = 32,
    LARGEST_PATCH = 16,
    CELLS = CODE_WATCH_BLOCK / CELL,
    MOST_BLOCKS = 512,
    BLOCKS_PER_POLL = 16,
};

#define POLL_INTERVAL (20 * NS_PER_MS)

typedef struct {
    u64 after, by;
} Overwrite;

typedef struct {
    u64 start, read_at;
    Overwrite *unlogged; /* the last overwrite of each cell; or NULL */
    u8 bytes[CODE_WATCH_BLOCK];
} Block;

struct CodeWatch {
    int memory;
    GPtrArray *blocks;
    guint next;
    u64 polled_at;
    bool has_unlogged, is_partial, has_logged_partial;
};

static void block_free(Block *block)
{
    g_free(block->unlogged);
    g_free(block);
}

CodeWatch *code_watch_new(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    CodeWatch *watch = g_new(CodeWatch, 1);
    *watch = (CodeWatch){.memory = open(path, O_RDONLY | O_CLOEXEC),
                         .blocks = POINTERS_FREED_BY(block_free)};
    watch->is_partial = watch->memory < 0 && (errno == EACCES || errno == EPERM);
    return watch;
}

void code_watch_free(CodeWatch *watch)
{
    fd_close(&watch->memory);
    g_ptr_array_unref(watch->blocks);
    g_free(watch);
}

/* Bytes that cannot be read keep their old values. */
static void read_block(const CodeWatch *watch, u64 start, u8 *bytes)
{
    for (size_t done = 0; done < CODE_WATCH_BLOCK;) {
        const ssize_t count =
            pread(watch->memory, bytes + done, CODE_WATCH_BLOCK - done, (off_t)(start + done));
        if (!count)
            return; /* the process has exited */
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

/* A cell of zeros held no code, so filling it replaces nothing. */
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

static void compare_block(CodeWatch *watch, Block *block, u8 *now)
{
    const u64 began_at = clock_now(CLOCK_MONOTONIC);
    memcpy(now, block->bytes, CODE_WATCH_BLOCK);
    read_block(watch, block->start, now);
    const Overwrite overwrite = {.after = block->read_at, .by = clock_now(CLOCK_MONOTONIC)};
    block->read_at = began_at;
    if (memcmp(now, block->bytes, CODE_WATCH_BLOCK) == 0)
        return;
    for (size_t cell = 0; cell < CELLS; cell++) {
        if (!is_replaced(block->bytes + cell * CELL, now + cell * CELL))
            continue;
        block->unlogged = block->unlogged ?: g_new0(Overwrite, CELLS);
        block->unlogged[cell] = overwrite;
        watch->has_unlogged = true;
    }
    memcpy(block->bytes, now, CODE_WATCH_BLOCK);
}

void code_watch_poll(CodeWatch *watch)
{
    const u64 now = clock_now(CLOCK_MONOTONIC);
    if (now - watch->polled_at < POLL_INTERVAL)
        return;
    watch->polled_at = now;
    g_autofree u8 *buffer = g_malloc(CODE_WATCH_BLOCK);
    for (guint i = 0; i < MIN(watch->blocks->len, BLOCKS_PER_POLL); i++)
        compare_block(watch, watch->blocks->pdata[watch->next++ % watch->blocks->len], buffer);
}

static void log_block(const Block *block, JitCopy *map)
{
    for (size_t cell = 0, end; cell < CELLS; cell = end) {
        const Overwrite overwrite = block->unlogged[cell];
        for (end = cell + 1; end < CELLS && block->unlogged[end].by == overwrite.by;)
            end++;
        if (!overwrite.by)
            continue;
        g_autofree char *line =
            g_strdup_printf("%" PRIx64 " %zx -\n", block->start + cell * CELL, (end - cell) * CELL);
        jit_copy_log(map, &(MapLogEntry){.after = overwrite.after,
                                         .by = overwrite.by,
                                         .flags = MAP_LOG_REPLACED,
                                         .text = bytes_of_string(line)});
    }
}

void code_watch_log_changes(CodeWatch *watch, JitCopy *map)
{
    if (watch->is_partial && !watch->has_logged_partial)
        jit_copy_log(map, &(MapLogEntry){.flags = MAP_LOG_UNWATCHED});
    watch->has_logged_partial = watch->is_partial;
    if (!watch->has_unlogged)
        return;
    watch->has_unlogged = false;
    FOR_EACH_POINTER(Block, block, watch->blocks) {
        if (block->unlogged)
            log_block(block, map);
        g_clear_pointer(&block->unlogged, g_free);
    }
}
