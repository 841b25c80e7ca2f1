#include "symbols/kernel/kernel_memory.h"

#include "base/file/file.h"

#include <fcntl.h>

GBytes *kernel_memory_read(const char *path, u64 address, u64 size, GElf_Ehdr *header)
{
    auto_fd memory = address ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    Elf *elf = memory < 0 ? NULL : elf_begin(memory, ELF_C_READ, NULL);
    GBytes *read = NULL;
    GElf_Phdr segment;
    for (int i = 0; !read && gelf_getehdr(elf, header) && gelf_getphdr(elf, i, &segment); i++) {
        const u64 within = address - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || within >= segment.p_filesz)
            continue;
        const size_t length = (size_t)MIN(size, segment.p_filesz - within);
        g_autofree void *bytes = g_malloc(length);
        if (pread(memory, bytes, length, (off_t)(segment.p_offset + within)) == (ssize_t)length)
            read = g_bytes_new_take(g_steal_pointer(&bytes), length);
    }
    elf_end(elf);
    return read;
}
