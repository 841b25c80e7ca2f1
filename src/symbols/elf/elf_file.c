#include "symbols/elf/elf_file.h"

#include "base/file/untrusted_file.h"
#include "symbols/elf/eh_frame.h"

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

typedef struct {
    u64 values[DT_NUM]; /* by tag */
    u64 gnu_hash;
} DynamicTable;

/* The section ends with its segment at the latest. Returns its index, or 0 if it is not loaded. */
static u32 add_section(ElfFile *file, const char *name, GElf_Shdr header)
{
    const Bytes rest = header.sh_addr ? elf_file_bytes_at(file, header.sh_addr) : (Bytes){0};
    if (!rest.size)
        return 0;
    header.sh_flags |= SHF_ALLOC;
    header.sh_offset = (u64)(rest.data - bytes_view(file->bytes).data);
    header.sh_size = MIN(header.sh_size, rest.size);
    ARRAY_ADD(ElfSection, file->sections, .name = name, .header = header);
    return file->sections->len - 1;
}

static DynamicTable read_dynamic_table(const ElfFile *file, Bytes bytes)
{
    DynamicTable table = {0};
    const size_t word = elf_file_word_size(file);
    Cursor in = cursor_over(bytes, file->swap);
    for (u64 tag; (tag = cursor_unsigned(&in, word)) != DT_NULL;) {
        const u64 value = cursor_unsigned(&in, word);
        if (tag < DT_NUM)
            table.values[tag] = value;
        else if (tag == DT_GNU_HASH)
            table.gnu_hash = value;
    }
    return table;
}

/* The last symbol is at the end of the chain that starts last. */
static u64 count_by_gnu_hash(const ElfFile *file, Cursor in)
{
    const u32 bucket_count = cursor_u32(&in), first_hashed = cursor_u32(&in);
    const u64 filter_words = cursor_u32(&in);
    cursor_skip(&in, sizeof(u32) + filter_words * elf_file_word_size(file));
    u64 last = 0;
    for (Cursor buckets = cursor_split(&in, (u64)bucket_count * sizeof(u32));
         cursor_left(&buckets);) {
        const u32 first = cursor_u32(&buckets);
        last = MAX(last, first);
    }
    if (last < first_hashed)
        return first_hashed;
    cursor_skip(&in, (last - first_hashed) * sizeof(u32));
    while (cursor_left(&in) && !(cursor_u32(&in) & 1))
        last++;
    return last + 1;
}

/* Only a hash table gives the number of dynamic symbols. */
static u64 count_symbols(const ElfFile *file, const DynamicTable *table)
{
    Cursor in =
        cursor_over(elf_file_bytes_at(file, table->gnu_hash ?: table->values[DT_HASH]), file->swap);
    if (table->gnu_hash)
        return count_by_gnu_hash(file, in);
    cursor_u32(&in); /* the count of buckets */
    return table->values[DT_HASH] ? cursor_u32(&in) : 0;
}

static void add_dynamic(ElfFile *file, Bytes bytes)
{
    const DynamicTable table = read_dynamic_table(file, bytes);
    const u64 *values = table.values;
    const u32 names = add_section(file, ".dynstr",
                                  (GElf_Shdr){.sh_type = SHT_STRTAB,
                                              .sh_addr = values[DT_STRTAB],
                                              .sh_size = values[DT_STRSZ]});
    add_section(file, ".dynsym",
                (GElf_Shdr){.sh_type = SHT_DYNSYM,
                            .sh_addr = values[DT_SYMTAB],
                            .sh_size = gelf_fsize(file->elf, ELF_T_SYM, count_symbols(file, &table),
                                                  EV_CURRENT),
                            .sh_link = names});
    add_section(
        file, ".rela.dyn",
        (GElf_Shdr){.sh_type = SHT_RELA, .sh_addr = values[DT_RELA], .sh_size = values[DT_RELASZ]});
}

static void add_segment(ElfFile *file, const GElf_Phdr *segment)
{
    const Bytes content = elf_file_slice(file, segment->p_offset, segment->p_filesz);
    GElf_Shdr header = {.sh_type = segment->p_type == PT_NOTE ? SHT_NOTE : SHT_PROGBITS,
                        .sh_flags = SHF_ALLOC,
                        .sh_addr = segment->p_vaddr,
                        .sh_offset = segment->p_offset,
                        .sh_size = segment->p_filesz};
    switch (segment->p_type) {
    case PT_LOAD:
        header.sh_flags |= segment->p_flags & PF_X ? SHF_EXECINSTR : 0;
        ARRAY_ADD(ElfSection, file->sections, .name = segment->p_flags & PF_X ? ".text" : ".data",
                  .header = header);
        break;
    case PT_NOTE:
        add_section(file, ".note", header);
        break;
    case PT_DYNAMIC:
        add_dynamic(file, content);
        break;
    case PT_GNU_EH_FRAME:
        header.sh_addr = eh_frame_address(file, content, segment->p_vaddr);
        header.sh_size = UINT64_MAX; /* a terminator marks its end */
        add_section(file, ".eh_frame", header);
        break;
    default:
        break;
    }
}

/* A file needs no section headers to run, and some tools strip them. Adds the sections that the
 * program headers and the dynamic table imply. */
static void imply_sections(ElfFile *file)
{
    file->has_implied_sections = true;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        add_segment(file, &segment);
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
        imply_sections(file);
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
        g_bytes_unref(section->holder);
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
