#include "symbols/program/module_image.h"

#include "base/file/untrusted_file.h"

#include <elfutils/libdwfl.h>
#include <sys/mman.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwfl, dwfl_end)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

static int find_no_debug_file(G_GNUC_UNUSED Dwfl_Module *module, G_GNUC_UNUSED void **data,
                              G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr base,
                              G_GNUC_UNUSED const char *file, G_GNUC_UNUSED const char *link,
                              G_GNUC_UNUSED GElf_Word checksum, G_GNUC_UNUSED char **found)
{
    return -1;
}

/* libdwfl gives the sections addresses, and relocates the DWARF in place. It owns the result. */
static Elf *relocate(Dwfl *session, const char *path)
{
    const int fd = file_open_regular(path, &(struct stat){0});
    Dwfl_Module *module = fd >= 0 ? dwfl_report_offline(session, "", path, fd) : NULL;
    if (!module) {
        fd_close(&(int){fd});
        return NULL;
    }
    Dwarf_Addr bias;
    dwfl_report_end(session, NULL, NULL);
    Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
    return dwarf ? dwarf_getelf(dwarf) : dwfl_module_getelf(module, &bias);
}

/* In an object file, a symbol's value is an offset in its section. */
static void place_symbols(Elf *object, Elf_Data *symbols)
{
    GElf_Sym symbol;
    GElf_Shdr section;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        if (symbol.st_shndx < SHN_LORESERVE &&
            gelf_getshdr(elf_getscn(object, symbol.st_shndx), &section))
            symbol.st_value += section.sh_addr;
        gelf_update_sym(symbols, i, &symbol);
    }
}

static bool copy_section(Elf *object, Elf_Scn *from, Elf *image)
{
    GElf_Shdr header;
    Elf_Scn *to = elf_newscn(image);
    Elf_Data *copy = elf_newdata(to);
    if (!copy || !gelf_getshdr(from, &header))
        return false;
    /* Only the DWARF has been relocated, so .eh_frame would be wrong. An empty section keeps the
     * others' numbers. */
    size_t names = 0;
    elf_getshdrstrndx(object, &names);
    const bool is_kept = header.sh_type != SHT_RELA && header.sh_type != SHT_REL &&
                         g_strcmp0(elf_strptr(object, names, header.sh_name), ".eh_frame") != 0;
    Elf_Data *content = is_kept ? elf_getdata(from, NULL) : NULL;
    if (content && header.sh_type == SHT_SYMTAB)
        place_symbols(object, content);
    *copy = content ? *content : (Elf_Data){0};
    copy->d_version = EV_CURRENT;
    copy->d_align = header.sh_addralign = sizeof(u64);
    return gelf_update_shdr(to, &header);
}

/* A segment for each section of code. */
static bool add_segments(Elf *image)
{
    g_autoptr(GPtrArray) code = g_ptr_array_new();
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            g_ptr_array_add(code, section);
    if (!gelf_newphdr(image, code->len) || elf_update(image, ELF_C_NULL) < 0)
        return false;
    for (guint i = 0; i < code->len && gelf_getshdr(code->pdata[i], &header); i++)
        gelf_update_phdr(image, (int)i,
                         &(GElf_Phdr){.p_type = PT_LOAD,
                                      .p_flags = PF_R | PF_X,
                                      .p_offset = header.sh_offset,
                                      .p_vaddr = header.sh_addr,
                                      .p_filesz = header.sh_type == SHT_NOBITS ? 0 : header.sh_size,
                                      .p_memsz = header.sh_size});
    return true;
}

/* Returns the image's size, or -1. */
static i64 write_image(Elf *object, int fd)
{
    g_autoptr(Elf) image = elf_begin(fd, ELF_C_WRITE, NULL);
    GElf_Ehdr header;
    if (!image || !gelf_getehdr(object, &header) || header.e_type != ET_REL ||
        !gelf_newehdr(image, header.e_ident[EI_CLASS]))
        return -1;
    header.e_type = ET_EXEC;
    gelf_update_ehdr(image, &header);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object, section));)
        if (!copy_section(object, section, image))
            return -1;
    return add_segments(image) ? elf_update(image, ELF_C_WRITE) : -1;
}

ElfFile *module_image_open(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file,
                                             .section_address = dwfl_offline_section_address};
    g_autoptr(Dwfl) session = dwfl_begin(&callbacks);
    Elf *object = session ? relocate(session, path) : NULL;
    auto_fd memory = object ? memfd_create("module", MFD_CLOEXEC) : -1;
    const i64 size = memory >= 0 ? write_image(object, memory) : -1;
    return size > 0 ? elf_file_from_bytes(file_map_part(memory, 0, (u64)size)) : NULL;
}

const char *module_image_name(const ElfFile *image)
{
    for (Cursor facts = cursor_over(elf_file_read(image, ".modinfo"), false);
         cursor_left(&facts);) {
        const char *fact = cursor_string(&facts);
        if (facts.overrun)
            break;
        if (g_str_has_prefix(fact, "name="))
            return fact + strlen("name=");
    }
    return NULL;
}
