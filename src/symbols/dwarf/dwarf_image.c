#include "symbols/dwarf/dwarf_image.h"

enum { NAME_SIZE = 24, NAMES_INDEX = 1, FIRST_DWARF_INDEX = 2 };

/* With its empty first row, this is also the image's table of section names. */
static const char names[1 + DWARF_SECTION_COUNT][NAME_SIZE] = {
    [1 + DWARF_INFO] = ".debug_info",         [1 + DWARF_ABBREV] = ".debug_abbrev",
    [1 + DWARF_STR] = ".debug_str",           [1 + DWARF_STR_OFFSETS] = ".debug_str_offsets",
    [1 + DWARF_RNGLISTS] = ".debug_rnglists", [1 + DWARF_RANGES] = ".debug_ranges",
    [1 + DWARF_ADDR] = ".debug_addr",         [1 + DWARF_LINE_STR] = ".debug_line_str",
    [1 + DWARF_LINE] = ".debug_line",         [1 + DWARF_LOC] = ".debug_loc",
    [1 + DWARF_LOCLISTS] = ".debug_loclists", [1 + DWARF_FRAME] = ".debug_frame",
};

/* The whole ELF image. Its section headers start as zeros, which suit either byte order. */
struct DwarfImageFile {
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header;
    Elf64_Shdr sections[FIRST_DWARF_INDEX + DWARF_SECTION_COUNT];
    char names[sizeof names];
};

typedef struct {
    DwarfImage *image;
    const ElfFile *file;
    const char *suffix;
} Filling;

static void fill_section(void *context, size_t section, G_GNUC_UNUSED unsigned worker)
{
    const Filling *filling = context;
    g_autofree char *name = g_strconcat(names[1 + section], filling->suffix, NULL);
    filling->image->sections[section] = elf_file_read(filling->file, name);
}

void dwarf_image_fill(DwarfImage *image, const ElfFile *file, DwarfSection end, const char *suffix,
                      Pool *pool)
{
    pool_run(pool, fill_section, &(Filling){.image = image, .file = file, .suffix = suffix}, end);
}

#define HEADER_FIELDS                                                                            \
    .e_type = like->header.e_type, .e_machine = like->header.e_machine, .e_version = EV_CURRENT, \
    .e_shoff = offsetof(DwarfImageFile, sections), .e_shnum = G_N_ELEMENTS(file->sections),      \
    .e_shstrndx = NAMES_INDEX

static bool write_header(DwarfImageFile *file, const ElfFile *like)
{
    if (like->header.e_ident[EI_CLASS] == ELFCLASS64)
        file->header.wide = (Elf64_Ehdr){HEADER_FIELDS, .e_shentsize = sizeof(Elf64_Shdr)};
    else
        file->header.narrow = (Elf32_Ehdr){HEADER_FIELDS, .e_shentsize = sizeof(Elf32_Shdr)};
    memcpy(&file->header, like->header.e_ident, EI_NIDENT);
    Elf_Data header = {.d_buf = &file->header,
                       .d_type = ELF_T_EHDR,
                       .d_version = EV_CURRENT,
                       .d_size = gelf_fsize(like->elf, ELF_T_EHDR, 1, EV_CURRENT)};
    return gelf_xlatetof(like->elf, &header, &header, like->header.e_ident[EI_DATA]);
}

static bool point_at(Elf_Data *data, Bytes content)
{
    if (!data)
        return false;
    data->d_buf = (void *)content.data;
    data->d_size = content.size;
    return true;
}

/* The section is empty in the image, and its descriptors point at `content`, which saves a copy.
 * libdw uses the raw descriptor since elfutils 0.189, and only a file opened for reading has
 * one. */
static bool add_section(Elf *elf, DwarfSection kind, Bytes content)
{
    Elf_Scn *section = elf_getscn(elf, FIRST_DWARF_INDEX + kind);
    GElf_Shdr header = {.sh_name = offsetof(DwarfImageFile, names) + (1 + kind) * sizeof *names,
                        .sh_type = SHT_PROGBITS};
    return gelf_update_shdr(section, &header) && point_at(elf_getdata(section, NULL), content) &&
           point_at(elf_rawdata(section, NULL), content);
}

bool dwarf_image_open(DwarfImage *image, const ElfFile *like)
{
    DwarfImageFile *file = image->file = g_new0(DwarfImageFile, 1);
    image->swap = like->swap;
    memcpy(file->names, names, sizeof names);
    /* libelf fixes each section's start on opening, so the name table spans the whole image. */
    GElf_Shdr names_header = {.sh_type = SHT_STRTAB, .sh_size = sizeof *file};
    if (!write_header(file, like) || !(image->elf = elf_memory((char *)file, sizeof *file)) ||
        !gelf_update_shdr(elf_getscn(image->elf, NAMES_INDEX), &names_header))
        return false;
    for (DwarfSection section = 0; section < DWARF_SECTION_COUNT; section++)
        if (!add_section(image->elf, section, image->sections[section]))
            return false;
    image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    return image->dwarf;
}

void dwarf_image_clear(DwarfImage *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    g_free(image->file);
    *image = (DwarfImage){0};
}
