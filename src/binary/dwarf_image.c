#include "binary/dwarf_image.h"

#include "base/file.h"

#include <fcntl.h>

enum { NAME_SIZE = 24 };

/* With its empty first row, this is also the image's table of section names. */
static const char names[1 + DWARF_SECTION_COUNT][NAME_SIZE] = {
    [1 + DWARF_INFO] = ".debug_info",         [1 + DWARF_ABBREV] = ".debug_abbrev",
    [1 + DWARF_STR] = ".debug_str",           [1 + DWARF_STR_OFFSETS] = ".debug_str_offsets",
    [1 + DWARF_RNGLISTS] = ".debug_rnglists", [1 + DWARF_RANGES] = ".debug_ranges",
    [1 + DWARF_ADDR] = ".debug_addr",         [1 + DWARF_LINE_STR] = ".debug_line_str",
    [1 + DWARF_LINE] = ".debug_line",         [1 + DWARF_LOC] = ".debug_loc",
    [1 + DWARF_LOCLISTS] = ".debug_loclists", [1 + DWARF_FRAME] = ".debug_frame",
};

void dwarf_image_fill(DwarfImage *image, const ElfFile *file, DwarfSection end, const char *suffix)
{
    for (DwarfSection section = 0; section < end; section++) {
        g_autofree char *name = g_strconcat(names[1 + section], suffix, NULL);
        image->sections[section] = elf_file_read(file, name);
    }
}

static bool add_section(Elf *elf, u32 type, u32 name, Bytes content)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = section ? elf_newdata(section) : NULL;
    if (!data)
        return false;
    data->d_buf = (void *)content.data;
    data->d_size = content.size;
    return gelf_update_shdr(
        section, &(GElf_Shdr){.sh_name = name, .sh_type = type, .sh_size = content.size});
}

bool dwarf_image_open(DwarfImage *image, const ElfFile *like)
{
    auto_fd unused = open("/dev/null", O_WRONLY | O_CLOEXEC); /* libelf insists on one */
    Elf *elf = image->elf = elf_begin(unused, ELF_C_WRITE, NULL);
    GElf_Ehdr header = {.e_type = like->header.e_type,
                        .e_machine = like->header.e_machine,
                        .e_version = EV_CURRENT,
                        .e_shstrndx = 1};
    memcpy(header.e_ident, like->header.e_ident, EI_NIDENT);
    if (!elf || !gelf_newehdr(elf, header.e_ident[EI_CLASS]) || !gelf_update_ehdr(elf, &header) ||
        !add_section(elf, SHT_STRTAB, 0, (Bytes){(const u8 *)names, sizeof names}))
        return false;
    for (DwarfSection section = 0; section < DWARF_SECTION_COUNT; section++)
        if (image->sections[section].size &&
            !add_section(elf, SHT_PROGBITS, (1 + section) * NAME_SIZE, image->sections[section]))
            return false;
    image->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    return image->dwarf;
}

void dwarf_image_clear(DwarfImage *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    *image = (DwarfImage){0};
}
