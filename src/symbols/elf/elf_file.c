#include "symbols/elf/elf_file.h"

#include "base/file/untrusted_file.h"
#include "symbols/elf/implied_sections.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

enum {
    COMPRESS_ZSTD = 2,
    MOST_INFLATION = 4096, /* deflate cannot pass 1,032 to 1, and debug information is near 4 */
    LONGEST_EMBEDDED = 1 << 30,
};

static Bytes stored_bytes(const ElfFile *file, u64 offset, u64 size)
{
    return bytes_slice(bytes_view(file->bytes), offset, size);
}

static void note_build_id(ElfFile *file, u64 offset, u64 size)
{
    if (!file->build_id.size)
        file->build_id = build_id_from_notes(stored_bytes(file, offset, size), file->swap);
}

static void read_sections(ElfFile *file)
{
    size_t names = 0;
    elf_getshdrstrndx(file->elf, &names);
    g_array_append_val(file->sections, (ElfSection){.name = ""});
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(file->elf, handle));) {
        ElfSection section = {.handle = handle};
        if (!gelf_getshdr(handle, &section.header))
            return;
        section.name = elf_strptr(file->elf, names, section.header.sh_name) ?: "";
        g_array_append_val(file->sections, section);
        if (section.header.sh_type == SHT_NOTE)
            note_build_id(file, section.header.sh_offset, section.header.sh_size);
    }
}

static void read_segments(ElfFile *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            g_array_append_val(file->segments, segment);
        if (segment.p_type == PT_NOTE)
            note_build_id(file, segment.p_offset, segment.p_filesz);
    }
}

__attribute__((constructor)) static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

ElfFile *elf_file_from_bytes(GBytes *bytes)
{
    g_autoptr(ElfFile) file = g_new(ElfFile, 1);
    *file = (ElfFile){.held = -1,
                      .bytes = bytes,
                      .sections = ARRAY_OF(ElfSection),
                      .segments = ARRAY_OF(GElf_Phdr)};
    Bytes image = bytes_view(bytes);
    file->elf = image.size ? elf_memory((char *)image.data, image.size) : NULL;
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return NULL;
    file->swap = (file->header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
    read_sections(file);
    read_segments(file);
    if (file->sections->len == 1)
        implied_sections_add(file);
    return g_steal_pointer(&file);
}

ElfFile *elf_file_open(const char *path)
{
    struct stat status;
    ElfFile *file = elf_file_from_bytes(file_map(path, &status));
    if (file) {
        file->path = g_strdup(path);
        file->status = status;
        file->is_mapped = true;
    }
    return file;
}

void elf_file_free(ElfFile *file)
{
    FOR_EACH(ElfSection, section, file->sections)
        g_bytes_unref(section->inflated);
    g_array_unref(file->sections);
    g_array_unref(file->segments);
    elf_end(file->elf);
    g_bytes_unref(file->bytes);
    fd_close(&file->held);
    g_free(file->path);
    g_free(file);
}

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

Bytes elf_section_read(const ElfFile *file, ElfSection *section)
{
    if (!section || section->header.sh_type == SHT_NOBITS)
        return (Bytes){0};
    Bytes stored = stored_bytes(file, section->header.sh_offset, section->header.sh_size);
    if (!(section->header.sh_flags & SHF_COMPRESSED) && !has_old_compression(section))
        return stored;
    if (!section->inflated) {
        section->inflated = inflate_section(file, section, stored);
        if (file->is_mapped)
            file_release_pages(stored);
    }
    return bytes_view(section->inflated);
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
            return stored_bytes(file, segment->p_offset + within, segment->p_filesz - within);
    }
    return (Bytes){0};
}

BuildId elf_file_id(const ElfFile *file)
{
    return file->build_id.size ? file->build_id : build_id_stand_in(bytes_view(file->bytes));
}

bool elf_file_is_build(const ElfFile *file, const BuildId *id)
{
    const BuildId own =
        build_id_is_stand_in(id) ? build_id_stand_in(bytes_view(file->bytes)) : file->build_id;
    return build_id_equal(&own, id);
}

bool elf_file_is_inode(const ElfFile *file, u64 inode, u64 generation)
{
    const u32 own = (u32)generation ? file_generation(file->path) : 0;
    /* overlayfs may mark the high bits of an inode number. */
    return (u32)inode == (u32)file->status.st_ino && (!own || own == (u32)generation);
}

ElfFile *elf_file_open_embedded(const ElfFile *file)
{
    Bytes packed = elf_file_read(file, ".gnu_debugdata");
    lzma_stream xz = {.next_in = packed.data, .avail_in = packed.size};
    if (!packed.size || lzma_stream_decoder(&xz, LONGEST_EMBEDDED, 0) != LZMA_OK)
        return NULL;
    g_autoptr(GByteArray) image = g_byte_array_new();
    lzma_ret result = LZMA_OK;
    while (result == LZMA_OK && image->len < LONGEST_EMBEDDED) {
        g_byte_array_set_size(image, MAX(2 * image->len, 1 << 16));
        xz.next_out = image->data + xz.total_out;
        xz.avail_out = image->len - xz.total_out;
        result = lzma_code(&xz, LZMA_FINISH);
    }
    g_byte_array_set_size(image, (guint)xz.total_out);
    lzma_end(&xz);
    return result == LZMA_STREAM_END
               ? elf_file_from_bytes(g_byte_array_free_to_bytes(g_steal_pointer(&image)))
               : NULL;
}
