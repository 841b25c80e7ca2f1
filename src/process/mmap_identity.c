#include "process/mmap_identity.h"

#include "symbols/jit/jit.h"

#include <sys/mman.h>

static bool is_plain_memory(const char *path)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "[stack", "[heap]",    "[anon:"};
    for (size_t i = 0; *path && i < G_N_ELEMENTS(prefixes); i++)
        if (path[1] == prefixes[i][1] && g_str_has_prefix(path, prefixes[i]))
            return true;
    return false;
}

bool mmap_is_jit_dump(const MmapRecord *mmap)
{
    const char *name = mmap->protection & PROT_EXEC ? strrchr(mmap->path, '/') : NULL;
    return name && g_str_has_prefix(name, "/jit-") &&
           (g_str_has_suffix(name, ".dump") || g_str_has_suffix(name, ".dump" DELETED_SUFFIX));
}

/* .NET and Erlang write code through one mapping of a file, and run it through another. Unless the
 * recorder has flagged the mapping, only a shared file without a name is assumed to be such. */
static bool is_jit_code_in_file(const MmapRecord *mmap)
{
    return mmap->flags & MAPPING_OF_JIT_CODE || (mmap->flags & MAP_SHARED && !mmap->build_id.size &&
                                                 (g_str_has_prefix(mmap->path, "/memfd:") ||
                                                  g_str_has_suffix(mmap->path, DELETED_SUFFIX)));
}

const Binary *mmap_binary_of_jit(Catalog *catalog, i32 pid, u64 generation)
{
    char path[sizeof JIT_MAP_PATH + sizeof "-2147483648"];
    g_snprintf(path, sizeof path, JIT_MAP_PATH, pid);
    return catalog_add(catalog, (BinaryIdentity){.kind = BINARY_JIT,
                                                 .path = path,
                                                 .generation = generation >> 32 << 32,
                                                 .pid = pid});
}

const Binary *mmap_binary_in_process(Catalog *catalog, const MmapRecord *mmap,
                                     bool is_64_bit_kernel)
{
    const bool is_memory = is_plain_memory(mmap->path), is_dump = mmap_is_jit_dump(mmap);
    if (mmap->protection & PROT_EXEC && (is_memory || (!is_dump && is_jit_code_in_file(mmap))))
        return mmap_binary_of_jit(catalog, mmap->pid, mmap->generation);
    if (is_memory)
        return catalog_add(catalog, (BinaryIdentity){.kind = BINARY_MEMORY, .path = mmap->path});
    if (str_equal(mmap->path, VDSO_NAME)) {
        const char *path = is_64_bit_kernel && mmap->start <= G_MAXUINT32 ? "[vdso32]" : VDSO_NAME;
        return catalog_add(
            catalog,
            (BinaryIdentity){.kind = BINARY_VDSO, .path = path, .build_id = mmap->build_id});
    }
    const BinaryIdentity file = {.kind = is_dump ? BINARY_JIT_DUMP : BINARY_FILE,
                                 .path = mmap->path,
                                 .build_id = mmap->build_id,
                                 .device = (u64)mmap->major << 32 | mmap->minor,
                                 .inode = mmap->inode,
                                 .generation = mmap->generation,
                                 .pid = is_dump ? mmap->pid : 0,
                                 .clock_offset = is_dump ? (i64)mmap->file_offset : 0};
    return catalog_add(catalog, file);
}

bool mmap_identity_in_kernel(MmapRecord *mmap, BinaryIdentity *identity)
{
    mmap->protection = PROT_EXEC;
    *identity = (BinaryIdentity){.kind = BINARY_MODULE,
                                 .path = mmap->path,
                                 .build_id = mmap->build_id,
                                 .start = mmap->start,
                                 .size = mmap->size};
    if (!g_str_has_prefix(mmap->path, "[kernel.kallsyms"))
        return mmap->path[0] == '/' || mmap->path[0] == '[';

    /* The path continues with a symbol's name, and the file offset holds that symbol's address. */
    identity->kind = BINARY_KERNEL;
    identity->path = KERNEL_NAME;
    identity->anchor =
        g_str_has_prefix(mmap->path, KERNEL_NAME) ? mmap->path + strlen(KERNEL_NAME) : "";
    identity->anchor_address = mmap->file_offset;
    if (!mmap->start && !mmap->size) /* the kernel's address was hidden from the recorder */
        mmap->size = UINT64_MAX;
    return true;
}

/* All anonymous shared memory has one name and one Binary, so tell regions apart by inode. */
static u64 shared_origin(const MmapRecord *mmap)
{
    const u64 page = 4096;
    return (mmap->inode ^ (u64)mmap->minor << 44) * GOLDEN_RATIO & -page;
}

void mmap_add(AddressSpace *space, const MmapRecord *mmap, const Binary *binary, u64 moment)
{
    const BinaryIdentity *identity = &binary->identity;
    u64 file_offset = identity->kind == BINARY_FILE ? mmap->file_offset : 0;
    Mapping mapping = {.since = moment,
                       .to_offset = binary_is_file(binary) ? file_offset - mmap->start : 0,
                       .binary = binary->index,
                       .is_executable = mmap->protection & PROT_EXEC,
                       .is_jit = identity->kind == BINARY_JIT,
                       .is_shared = mmap->flags & MAP_SHARED,
                       .is_inaccessible = mmap->flags && !mmap->protection,
                       .to_shared = shared_origin(mmap) + mmap->file_offset - mmap->start};
    mappings_add(&space->mappings, &space->arena, mmap->start, mmap->size, &mapping);
}
