#include "process/kernel_mappings.h"

#include "process/mmap_identity.h"
#include "system/kallsyms.h"

#include <sys/mman.h>

enum { SMALLEST_TRAMPOLINE = 128 };

/* Since Linux 6.4, a module's size includes its data, which lies elsewhere. Since 6.8, a BPF
 * trampoline is still reported as a whole page, but is packed among programs. So end either where
 * other code starts. */
static u64 size_before_other_code(const AddressSpace *kernel, u64 start, u64 size, u64 moment)
{
    for (u64 address = start; address - start < size && address != UINT64_MAX;) {
        const MappingSpan span = address_space_find(kernel, address, moment);
        if (span.mapping && span.mapping->binary && span.mapping->start > start)
            return address - start;
        address = span.end;
    }
    return size;
}

static void map_in_kernel(AddressSpace *kernel, Catalog *catalog, MmapRecord mmap,
                          const BinaryIdentity *identity, u64 moment)
{
    if (identity->kind != BINARY_KERNEL && !g_str_has_prefix(identity->path, BPF_PROGRAM_PREFIX))
        mmap.size = size_before_other_code(kernel, mmap.start, mmap.size, moment);
    mmap_add(kernel, &mmap, catalog_add(catalog, *identity), moment);
}

/* Code that has since been mapped into a part of the range stays. */
static void unmap_in_kernel(AddressSpace *kernel, Catalog *catalog, const KsymbolRecord *code,
                            u64 moment)
{
    const Mapping *first = address_space_find(kernel, code->start, moment).mapping;
    const Binary *binary = first ? catalog_binary(catalog, first->binary) : NULL;
    if (!binary || binary->identity.start != code->start ||
        !str_equal(binary->short_name, code->name))
        return;
    for (u64 address = code->start; address - code->start < binary->identity.size;) {
        const MappingSpan span = address_space_find(kernel, address, moment);
        if (span.mapping && span.mapping->binary == binary->index)
            mappings_add(&kernel->mappings, &kernel->arena, address, span.end - address,
                         &(Mapping){.since = moment, .binary = UNKNOWN_BINARY});
        if ((address = span.end) == UINT64_MAX)
            break;
    }
}

/* Since Linux 6.8, BPF trampolines are packed among classic filters, such as seccomp's, and no
 * record says where either ends. They are allocated in units of 64 bytes, and the smallest takes
 * two. */
static bool is_packed_trampoline(const Catalog *catalog, const KsymbolRecord *code)
{
    const char *release = catalog_options(catalog)->os_release;
    return (code->start % SMALLEST_PAGE || !release || strverscmp(release, "6.8") >= 0) &&
           (g_str_has_prefix(code->name, "bpf_trampoline_") ||
            g_str_has_prefix(code->name, "bpf__"));
}

bool kernel_apply_ksymbol(AddressSpace *kernel, Catalog *catalog, const Record *record, u64 moment)
{
    KsymbolRecord code;
    if (!record_decode_ksymbol(record, &code))
        return false;
    const u64 size =
        is_packed_trampoline(catalog, &code) ? MIN(code.size, SMALLEST_TRAMPOLINE) : code.size;
    if (code.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
        unmap_in_kernel(kernel, catalog, &code, moment);
    else
        map_in_kernel(
            kernel, catalog,
            (MmapRecord){.start = code.start, .size = size, .protection = PROT_EXEC},
            &(BinaryIdentity){
                .kind = BINARY_KERNEL_CODE, .path = code.name, .start = code.start, .size = size},
            moment);
    return true;
}

void kernel_apply_mmap(AddressSpace *kernel, Catalog *catalog, MmapRecord mmap, u64 moment)
{
    BinaryIdentity identity;
    if (mmap_identity_in_kernel(&mmap, &identity))
        map_in_kernel(kernel, catalog, mmap, &identity, moment);
}
