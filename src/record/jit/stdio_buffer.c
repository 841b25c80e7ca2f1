#include "record/jit/stdio_buffer.h"

#include "base/file/untrusted_file.h"
#include "symbols/cache/mapped_file.h"
#include "symbols/elf/elf_symbols.h"
#include "system/process.h"

#include <fcntl.h>
#include <stdio.h>

enum { MOST_STREAMS = 256, LARGEST_BUFFER = 4 << 20 };

struct StdioBuffer {
    int memory; /* /proc/PID/mem, which reads as empty after an exec */
    u64 stream;
    int descriptor;
};

static bool read_at(int fd, u64 offset, void *out, size_t size)
{
    return offset <= INT64_MAX && pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

/* The address of glibc's pointer to the first of its streams; or 0. */
static u64 find_list_of_streams(pid_t pid)
{
    g_autofree char *maps = process_read_maps(pid, pid);
    MmapRecord mapping;
    for (char *rest = maps; process_next_mapping(&rest, &mapping);) {
        if (mapping.file_offset ||
            (!strstr(mapping.path, "/libc.so.6") && !strstr(mapping.path, "/libc-2.")))
            continue;
        mapping.pid = mapping.tid = pid;
        g_autoptr(ElfFile) library = mapped_file_open(&mapping);
        u64 address;
        if (library && elf_file_word_size(library) == sizeof(void *) &&
            elf_symbols_address_of(library, "_IO_list_all", &address))
            return mapping.start + address;
    }
    return 0;
}

static bool is_descriptor_of(pid_t pid, int descriptor, int file)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, descriptor);
    struct stat theirs, ours;
    return stat(path, &theirs) == 0 && fstat(file, &ours) == 0 && file_is_same(&theirs, &ours);
}

/* The layout of a stream is part of glibc's ABI, so the process's is the same as perch's own. */
StdioBuffer *stdio_buffer_find(pid_t pid, int file)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    auto_fd memory = open(path, O_RDONLY | O_CLOEXEC);
    const u64 list = memory < 0 ? 0 : find_list_of_streams(pid);
    uintptr_t at;
    struct _IO_FILE stream;
    if (!list || !read_at(memory, list, &at, sizeof at))
        return NULL;
    for (unsigned i = 0; i < MOST_STREAMS && at && read_at(memory, at, &stream, sizeof stream);
         i++, at = (uintptr_t)stream._chain) {
        if (is_descriptor_of(pid, stream._fileno, file))
            return g_memdup2(&(StdioBuffer){.memory = fcntl(memory, F_DUPFD_CLOEXEC, 0),
                                            .stream = at,
                                            .descriptor = stream._fileno},
                             sizeof(StdioBuffer));
    }
    return NULL;
}

void stdio_buffer_free(StdioBuffer *buffer)
{
    fd_close(&buffer->memory);
    g_free(buffer);
}

static bool read_bounds(const StdioBuffer *buffer, u64 *start, u64 *size)
{
    struct _IO_FILE stream;
    if (!read_at(buffer->memory, buffer->stream, &stream, sizeof stream))
        return false;
    *start = (uintptr_t)stream._IO_write_base;
    *size = (uintptr_t)stream._IO_write_ptr - *start;
    /* A full buffer is being flushed. */
    return stream._fileno == buffer->descriptor && stream._IO_write_ptr != stream._IO_buf_end &&
           *size && *size <= LARGEST_BUFFER;
}

/* During a flush, the bytes are briefly in both the file and the buffer. */
static bool is_in_file(int file, u64 file_size, Bytes bytes)
{
    auto_fd fd = file_open_regular(fd_path(file).text, &(struct stat){0});
    g_autofree u8 *end = g_malloc(bytes.size);
    return file_size >= bytes.size && read_at(fd, file_size - bytes.size, end, bytes.size) &&
           memcmp(end, bytes.data, bytes.size) == 0;
}

GBytes *stdio_buffer_read(const StdioBuffer *buffer, int file, u64 *size)
{
    struct stat before, after;
    u64 start, length;
    if (fstat(file, &before) != 0 || !read_bounds(buffer, &start, &length))
        return NULL;
    g_autofree u8 *bytes = g_malloc(length);
    *size = (u64)before.st_size;
    if (!read_at(buffer->memory, start, bytes, length) || fstat(file, &after) != 0 ||
        after.st_size != before.st_size || is_in_file(file, *size, bytes_of(bytes, length)))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), length);
}
