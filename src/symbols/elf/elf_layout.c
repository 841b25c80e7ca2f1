#include "symbols/elf/elf_layout.h"

#include "base/file/file.h"
#include "base/os/memory.h"

#include <libdeflate.h>
#include <zstd.h>

enum {
    COMPRESS_ZSTD = 2,
    MOST_INFLATION = 4096, /* deflate cannot pass 1,032 to 1, and debug information is near 4 */
    USUAL_INFLATION = 8,   /* at most */
    LEAST_KEPT = 4 << 20,  /* compressed: less takes too little time to be worth the disk */
};

/* Older toolchains mark a compressed .debug_x by calling it .zdebug_x. */
static bool has_old_compression(const ElfSection *section)
{
    return g_str_has_prefix(section->name, ".zdebug_");
}

ElfSection *elf_file_section(const ElfFile *file, const char *name)
{
    FOR_EACH(ElfSection, section, file->sections) {
        bool matches = has_old_compression(section) ? str_equal(section->name + 2, name + 1)
                                                    : str_equal(section->name, name);
        if (matches && section->header.sh_type != SHT_NOBITS && section->header.sh_size)
            return section;
    }
    return NULL;
}

ElfSection *elf_file_section_of_type(const ElfFile *file, u32 type)
{
    FOR_EACH(ElfSection, section, file->sections)
        if (section->header.sh_type == type && section->header.sh_size)
            return section;
    return NULL;
}

ElfSection *elf_file_section_at(const ElfFile *file, size_t index)
{
    return index && index < file->sections->len ? &g_array_index(file->sections, ElfSection, index)
                                                : NULL;
}

ElfSection *elf_file_section_of_address(const ElfFile *file, u64 address)
{
    FOR_EACH(ElfSection, section, file->sections)
        if (section->header.sh_flags & SHF_ALLOC &&
            address - section->header.sh_addr < section->header.sh_size)
            return section;
    return NULL;
}

static GBytes *inflate(u32 method, Cursor in, u64 size)
{
    g_autofree u8 *out = size / MOST_INFLATION <= cursor_left(&in) ? g_try_malloc(size) : NULL;
    bool is_whole = false;
    memory_populate(out, out ? MIN(size, cursor_left(&in) * USUAL_INFLATION) : 0);
    if (out && method == ELFCOMPRESS_ZLIB) {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        is_whole = libdeflate_zlib_decompress(inflater, in.at, cursor_left(&in), out, size, NULL) ==
                   LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
    } else if (out && method == COMPRESS_ZSTD) {
        is_whole = ZSTD_decompress(out, size, in.at, cursor_left(&in)) == size;
    }
    return is_whole ? g_bytes_new_take(g_steal_pointer(&out), size) : g_bytes_new(NULL, 0);
}

static GBytes *inflate_section(const ElfFile *file, const ElfSection *section, Bytes stored)
{
    if (has_old_compression(section)) {
        Cursor in = cursor_over(stored, !HOST_IS_BIG_ENDIAN);
        cursor_skip(&in, strlen("ZLIB"));
        u64 size = cursor_u64(&in);
        return inflate(ELFCOMPRESS_ZLIB, in, size);
    }
    const size_t word = elf_file_word_size(file);
    Cursor in = cursor_over(stored, file->swap);
    u32 method = cursor_u32(&in);
    cursor_skip(&in, word - sizeof method);
    u64 size = cursor_unsigned(&in, word);
    cursor_skip(&in, word); /* the alignment */
    return inflate(method, in, size);
}

static void load_inflated(const ElfFile *file, ElfSection *section, Bytes stored)
{
    const bool is_large = stored.size >= LEAST_KEPT;
    g_autofree char *name = g_strdup_printf(".section-%" PRIx64, section->header.sh_offset);
    DerivedItem item = {0};
    if (is_large &&
        (section->holder = derived_cache_find(elf_file_derived_key(file), name, &item))) {
        section->inflated = item.parts[0];
        section->is_mapped = true;
        return;
    }
    section->holder = inflate_section(file, section, stored);
    section->inflated = bytes_view(section->holder);
    if (file->is_mapped)
        file_release_pages(stored);
    if (is_large && section->inflated.size)
        derived_cache_add(elf_file_derived_key(file), name,
                          &(DerivedItem){.parts[0] = section->inflated});
}

Bytes elf_section_read(const ElfFile *file, ElfSection *section)
{
    if (!section || section->header.sh_type == SHT_NOBITS)
        return (Bytes){0};
    Bytes stored = elf_file_slice(file, section->header.sh_offset, section->header.sh_size);
    if (!(section->header.sh_flags & SHF_COMPRESSED) && !has_old_compression(section))
        return stored;
    LOCK_SCOPE(&section->inflating);
    if (!section->holder)
        load_inflated(file, section, stored);
    return section->inflated;
}

void elf_file_release(const ElfFile *file)
{
    if (file->is_mapped)
        file_release_pages(bytes_view(file->bytes));
}

void elf_section_release(const ElfFile *file, const ElfSection *section, Bytes part)
{
    if (section->holder ? section->is_mapped : file->is_mapped)
        file_release_pages(part);
}

Bytes elf_file_read(const ElfFile *file, const char *section_name)
{
    return elf_section_read(file, elf_file_section(file, section_name));
}

Elf_Data *elf_section_entries(const ElfFile *file, const ElfSection *section)
{
    const GElf_Shdr *header = &section->header;
    return section->handle
               ? elf_getdata(section->handle, NULL)
               : elf_getdata_rawchunk(file->elf, (i64)header->sh_offset, header->sh_size,
                                      header->sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_SYM);
}

bool elf_file_address_of(const ElfFile *file, u64 offset, u64 *address)
{
    FOR_EACH(GElf_Phdr, segment, file->segments) {
        if (offset - segment->p_offset < segment->p_filesz) {
            *address = offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return false;
}

bool elf_file_offset_of(const ElfFile *file, u64 address, u64 *offset)
{
    FOR_EACH(GElf_Phdr, segment, file->segments) {
        if (address - segment->p_vaddr < segment->p_filesz) {
            *offset = address - segment->p_vaddr + segment->p_offset;
            return true;
        }
    }
    return false;
}

Bytes elf_file_bytes_at(const ElfFile *file, u64 address)
{
    FOR_EACH(GElf_Phdr, segment, file->segments) {
        const u64 within = address - segment->p_vaddr;
        if (within < segment->p_filesz)
            return elf_file_slice(file, segment->p_offset + within, segment->p_filesz - within);
    }
    return (Bytes){0};
}
