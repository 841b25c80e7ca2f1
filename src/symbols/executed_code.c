#include "symbols/executed_code.h"

#include "symbols/cache/cached_kcore.h"
#include "symbols/contents.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/instructions/effect.h"
#include "symbols/jit/jit.h"
#include "symbols/kernel/kernel_memory.h"
#include "symbols/kernel/kernel_symbols.h"

enum { LARGEST_KERNEL_CODE = 128 << 20 };

/* The kernel patches its code as it starts, so a file has not quite what ran. One is used only if
 * the user names it, and the recording has no copy of the code. */
static Bytes read_kernel_code(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    const BinaryIdentity *identity = &binary->identity;
    const char *copy = kcore_copy_of(binary);
    const ElfFile *file = !copy && binary->options->vmlinux && identity->anchor_address
                              ? contents_file(contents)
                              : NULL;
    u64 linked_at;
    if (file && elf_symbols_address_of(file, identity->anchor, &linked_at))
        return elf_file_bytes_at(file, identity->start - (identity->anchor_address - linked_at));
    GElf_Ehdr header;
    const u64 address =
        copy ? identity->start : kernel_running_address(binary, identity->start - contents->bias);
    g_autoptr(GBytes) read = kernel_memory_read(copy ?: KERNEL_MEMORY, address,
                                                MIN(identity->size, LARGEST_KERNEL_CODE), &header);
    const Bytes bytes = bytes_view(read);
    return bytes_of(read ? arena_copy(&contents->arena, bytes.data, bytes.size) : NULL, bytes.size);
}

static Bytes own_code_around(const Binary *binary, u64 offset, u64 *first)
{
    BinaryContents *contents = binary->contents;
    const BinaryKind kind = binary->identity.kind;
    *first = 0;
    if (binary_is_file(binary))
        return binary_image(binary);
    LOCK_SCOPE(&contents->lock);
    const JitFunction *function =
        contents->jit_dump ? jitdump_index_function(contents->jit_dump, offset) : NULL;
    if (function) {
        *first = function->symbol.start;
        return function->code;
    }
    if (!contents->has_sought_kernel_code && (kind == BINARY_KERNEL || kind == BINARY_MODULE))
        contents->kernel_code = read_kernel_code(binary);
    contents->has_sought_kernel_code = true;
    *first = binary->identity.start;
    return contents->kernel_code;
}

Bytes executed_code_around(const Binary *binary, u64 offset, u64 *first)
{
    u64 in_dump;
    if (!binary->dump || !jit_find_untimed(binary->dump, offset, &in_dump))
        return own_code_around(binary, offset, first);
    const Bytes code = own_code_around(binary->dump, in_dump, first);
    *first += offset - in_dump;
    return code;
}

u32 executed_instruction_size(const Binary *binary, u64 offset)
{
    const ElfFile *file = binary_user_file(binary);
    return file ? effect_at(bytes_view(file->bytes), file->header.e_machine,
                            offset | binary_thumb_bit(binary, offset))
                      .size
                : 0;
}
