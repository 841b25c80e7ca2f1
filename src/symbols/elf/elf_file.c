#include "symbols/elf/elf_file.h"

#include "base/file/untrusted_file.h"
#include "symbols/elf/implied_sections.h"

#include <lzma.h>

enum { LONGEST_EMBEDDED = 1 << 30 };

static void note_build_id(ElfFile *file, u64 offset, u64 size)
{
    if (!file->build_id.size)
        file->build_id = build_id_from_notes(elf_file_slice(file, offset, size), file->swap);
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

ElfFile *elf_file_open_build(const char *path, const BuildId *id)
{
    g_autoptr(ElfFile) file = elf_file_open(path);
    return file && elf_file_is_build(file, id) ? g_steal_pointer(&file) : NULL;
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
