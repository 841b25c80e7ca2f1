#include "symbols/code.h"

#include "base/error.h"
#include "base/file/file.h"
#include "symbols/cache/cached_kcore.h"
#include "symbols/contents.h"
#include "symbols/kernel/kernel_memory.h"
#include "symbols/kernel/kernel_symbols.h"
#include "symbols/lookup.h"

enum { LONGEST_FUNCTION = 4 << 20 };

static Code code_like(const GElf_Ehdr *header, u64 address, GBytes *bytes)
{
    return (Code){.bytes = bytes,
                  .address = address,
                  .machine = header->e_machine,
                  .flags = header->e_flags,
                  .class = header->e_ident[EI_CLASS],
                  .byte_order = header->e_ident[EI_DATA]};
}

static bool read_from_file(Code *code, const ElfFile *file, const Symbol *function, GError **error)
{
    const Bytes bytes = bytes_slice(elf_file_bytes_at(file, function->start), 0, function->size);
    if (!bytes.size)
        return fail(error, ERROR_NOT_FOUND, "its file has its name, but not its code");
    *code = code_like(&file->header, function->start, g_bytes_new(bytes.data, bytes.size));
    return true;
}

static bool read_from_dump(Code *code, const JitdumpIndex *dump, const Symbol *function)
{
    const JitFunction *listed = jitdump_index_function(dump, function->start);
    const bool is_32_bit = dump->machine == EM_386 || dump->machine == EM_ARM;
    *code = (Code){.bytes = g_bytes_new(listed->code.data, listed->code.size),
                   .address = listed->loaded_at,
                   .machine = (u16)dump->machine,
                   .class = is_32_bit ? ELFCLASS32 : ELFCLASS64,
                   .byte_order = dump->machine == EM_S390 ? ELFDATA2MSB : ELFDATA2LSB};
    return true;
}

static bool read_from_kernel_memory(Code *code, const Binary *binary, const Symbol *function,
                                    GError **error)
{
    GElf_Ehdr header;
    const char *copy = kcore_copy_of(binary);
    const u64 address = copy ? function->start + binary->contents->bias
                             : kernel_running_address(binary, function->start);
    g_autoptr(GBytes) bytes =
        kernel_memory_read(copy ?: KERNEL_MEMORY, address, function->size, &header);
    if (bytes && g_bytes_get_size(bytes) == function->size)
        *code = code_like(&header, function->start, g_steal_pointer(&bytes));
    return code->bytes ||
           fail(error, ERROR_NOT_FOUND,
                "the kernel's code cannot be found (give --vmlinux, or run as root under the "
                "same kernel, if that has " KERNEL_MEMORY ")");
}

static GArray *arm_code_of(BinaryContents *contents, const Symbol *function)
{
    const GArray *all = contents_arm_code(contents);
    GArray *own = ARRAY_OF(ArmCodeRun);
    ARRAY_ADD(ArmCodeRun, own, .start = function->start,
              .kind = arm_code_at(all, contents->file, function->start));
    FOR_EACH(ArmCodeRun, run, all)
        if (run->kind && run->start > function->start &&
            run->start - function->start < function->size)
            g_array_append_vals(own, run, 1);
    return own;
}

bool code_read(Code *code, const Binary *binary, const Symbol *function, GError **error)
{
    const BinaryContents *contents = binary->contents;
    LOCK_SCOPE(&binary->contents->lock);
    *code = (Code){0};

    if (function->size > LONGEST_FUNCTION)
        return fail(error, ERROR_EXHAUSTED, "it is longer than %d MiB", LONGEST_FUNCTION >> 20);
    if (contents->jit_dump)
        return read_from_dump(code, contents->jit_dump, function);
    if (binary_is_jit(binary))
        return fail(error, ERROR_UNSUPPORTED,
                    "a JIT map has names, but no code (give node --perf-prof, or java "
                    "-agentpath:libperch-jvmti.so)");
    if (contents->kallsyms && binary->identity.kind != BINARY_GUEST_KERNEL)
        return read_from_kernel_memory(code, binary, function, error);
    if (!contents->file)
        return fail(error, ERROR_NOT_FOUND, "no file has its code");
    if (!read_from_file(code, contents->file, function, error))
        return false;
    code->arm_code = code->machine == EM_ARM ? arm_code_of(binary->contents, function) : NULL;
    return true;
}

void code_clear(Code *code)
{
    g_clear_pointer(&code->bytes, g_bytes_unref);
    g_clear_pointer(&code->arm_code, g_array_unref);
}

const Symbol *code_symbol_at(const Binary *binary, u64 address, u64 *offset)
{
    const BinaryContents *contents = binary->contents;
    LOCK_SCOPE(&binary->contents->lock);
    if (contents->jit_dump)
        address = jitdump_index_sole_offset(contents->jit_dump, address, 0, &(bool){false});
    const Symbol *symbol = lookup_symbol(binary, address);
    *offset = symbol ? address - symbol->start : 0;
    return symbol;
}

u32 code_scopes_at(const Binary *binary, u64 address, Scope scopes[DEEPEST_INLINING])
{
    LOCK_SCOPE(&binary->contents->lock);
    return lookup_scopes(binary, address, true, scopes);
}

Bytes code_source_digest(const Binary *binary, u64 address, const char *path)
{
    LOCK_SCOPE(&binary->contents->lock);
    DebugInfo *info = binary->contents->all_debug_info ?: binary->contents->debug_info;
    return info ? debug_info_digest(info, address, path) : (Bytes){0};
}

u64 code_built_by(const Binary *binary)
{
    const ElfFile *file = binary->identity.kind == BINARY_FILE ? binary_file(binary) : NULL;
    if (!file || !file->path)
        return 0;
    /* A copy in the cache is younger than its original, which may still be there. */
    g_autoptr(ElfFile) original =
        file->build_id.size && !str_equal(file->path, binary->identity.path)
            ? elf_file_open_build(binary->identity.path, &file->build_id)
            : NULL;
    const struct stat *status = &(original ?: file)->status;
    /* Packages and archives set the mtime in whole seconds, often to before the build. */
    return timespec_ns(status->st_mtim.tv_nsec ? status->st_mtim : status->st_ctim);
}
