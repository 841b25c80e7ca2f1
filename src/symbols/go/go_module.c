#include "symbols/go/go_module.h"

#include "base/elf_note.h"

/* Offsets, in words. */
enum { FIELD_MAX_PC = 21, FIELD_TEXT, FIRST_LATER_FIELD = 38, HEADER_NAMES_OFFSET = 3 };

enum { NOTE_GO_BUILD_ID = 4 };

bool go_linked(const ElfFile *file)
{
    FOR_EACH(ElfSection, section, file->sections)
        if (str_equal(section->name, ".go.buildinfo") ||
            (section->header.sh_type == SHT_NOTE &&
             note_find(elf_section_read(file, section), file->swap, "Go", NOTE_GO_BUILD_ID).size))
            return true;
    return false;
}

/* lld leaves the pointers of a position-independent file for the loader to fill in. */
static void relocate(const ElfFile *file, u8 *data, u64 address, u64 size)
{
    FOR_EACH(ElfSection, section, file->sections) {
        Elf_Data *entries =
            section->header.sh_type == SHT_RELA ? elf_section_entries(file, section) : NULL;
        GElf_Rela entry;
        for (int i = 0; entries && gelf_getrela(entries, i, &entry); i++) {
            const u64 at = entry.r_offset - address;
            const u64 value =
                file->swap ? __builtin_bswap64((u64)entry.r_addend) : (u64)entry.r_addend;
            if (!GELF_R_SYM(entry.r_info) && at < size && size - at >= sizeof value)
                memcpy(data + at, &value, sizeof value);
        }
    }
}

/* moduledata starts with pointers to the pclntab and to the names just after the pclntab's
 * header. */
static bool read_module(const ElfFile *file, Cursor fields, GoModule *module)
{
    const size_t word = elf_file_word_size(file);
    const u64 table = cursor_unsigned(&fields, word);
    const u64 names_offset = cursor_unsigned(&fields, word) - table;
    if (!names_offset || names_offset > G_MAXUINT8)
        return false;
    module->pclntab = elf_file_bytes_at(file, table);
    Cursor header = cursor_over(module->pclntab, file->swap);
    const u32 magic = cursor_u32(&header);
    cursor_skip(&header, sizeof(u32) + HEADER_NAMES_OFFSET * word);
    if ((magic != GO_PCLNTAB_1_18 && magic != GO_PCLNTAB_1_20) ||
        cursor_unsigned(&header, word) != names_offset)
        return false;
    cursor_skip(&fields, (FIELD_MAX_PC - 2) * word);
    module->max_pc = cursor_unsigned(&fields, word);
    module->text = cursor_unsigned(&fields, word);
    cursor_skip(&fields, (FIRST_LATER_FIELD - FIELD_TEXT - 1) * word);
    for (size_t i = 0; i < G_N_ELEMENTS(module->later_fields); i++)
        module->later_fields[i] = cursor_unsigned(&fields, word);
    return !fields.overrun;
}

static bool search(const ElfFile *file, Bytes data, GoModule *module)
{
    for (Cursor rest = cursor_over(data, file->swap); cursor_left(&rest);
         cursor_skip(&rest, elf_file_word_size(file)))
        if (read_module(file, rest, module))
            return true;
    return false;
}

static bool search_segment(const ElfFile *file, const GElf_Phdr *segment, GoModule *module)
{
    const Bytes data = elf_file_slice(file, segment->p_offset, segment->p_filesz);
    if (search(file, data, module))
        return true;
    if (file->header.e_type != ET_DYN || elf_file_word_size(file) != sizeof(u64) || !data.size)
        return false;
    g_autofree u8 *copy = g_memdup2(data.data, data.size);
    relocate(file, copy, segment->p_vaddr, data.size);
    return search(file, bytes_of(copy, data.size), module);
}

/* Finds the pclntab through moduledata, since an external linker merges its section into
 * another. */
bool go_module_find(const ElfFile *file, GoModule *module)
{
    if (!go_linked(file))
        return false;
    for (guint i = file->segments->len; i--;) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        if (segment->p_flags & PF_W && search_segment(file, segment, module))
            return true;
    }
    return false;
}
