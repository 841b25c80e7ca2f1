#include "symbols/jit/jit_elf.h"

#include "perfdata/pack.h"
#include "symbols/jit/jit_lines.h"

#include <elf.h>

enum { NO_SECTION, TEXT, NOTE, SYMBOLS, NAMES, ABBREV, INFO, LINE, SECTION_NAMES, SECTION_COUNT };

static const struct {
    const char *name;
    Elf64_Shdr header;
} sections[SECTION_COUNT] = {
    [NO_SECTION] = {""},
    [TEXT] = {".text",
              {.sh_type = SHT_PROGBITS,
               .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
               .sh_addr = JIT_FIRST_OFFSET}},
    [NOTE] = {".note.gnu.build-id", {.sh_type = SHT_NOTE, .sh_addralign = 4}},
    [SYMBOLS] =
        {".symtab",
         {.sh_type = SHT_SYMTAB, .sh_link = NAMES, .sh_info = 1, .sh_entsize = sizeof(Elf64_Sym)}},
    [NAMES] = {".strtab", {.sh_type = SHT_STRTAB}},
    [ABBREV] = {".debug_abbrev", {.sh_type = SHT_PROGBITS}},
    [INFO] = {".debug_info", {.sh_type = SHT_PROGBITS}},
    [LINE] = {".debug_line", {.sh_type = SHT_PROGBITS}},
    [SECTION_NAMES] = {".shstrtab", {.sh_type = SHT_STRTAB}},
};

static u32 add_name(GByteArray *table, Bytes name)
{
    const u32 start = table->len;
    pack_bytes(table, name.data, name.size);
    pack_zeros(table, 1);
    return start;
}

static void pack_functions(const JitDump *dump, GByteArray *const *contents)
{
    pack_zeros(contents[SYMBOLS], sizeof(Elf64_Sym));
    pack_zeros(contents[NAMES], 1);
    FOR_EACH(JitFunction, function, dump->functions) {
        const Symbol *symbol = &function->symbol;
        const Elf64_Sym entry = {.st_name = add_name(contents[NAMES], symbol->raw_name),
                                 .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                 .st_shndx = TEXT,
                                 .st_value = symbol->start,
                                 .st_size = symbol->size};
        pack_bytes(contents[SYMBOLS], &entry, sizeof entry);
        pack_bytes(contents[TEXT], function->code.data, function->code.size);
        pack_zeros(contents[TEXT], jit_offset_after(symbol) - symbol->start - symbol->size);
    }
}

static BuildId pack_note(const JitDump *dump, GByteArray *note)
{
    u8 digest[BUILD_ID_MAX];
    size_t size = sizeof digest;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sum, build_id_stand_in(bytes_view(dump->bytes)).bytes, BUILD_ID_MAX);
    g_checksum_get_digest(sum, digest, &size);
    pack_bytes(note,
               &(Elf64_Nhdr){.n_namesz = sizeof ELF_NOTE_GNU,
                             .n_descsz = sizeof digest,
                             .n_type = NT_GNU_BUILD_ID},
               sizeof(Elf64_Nhdr));
    pack_bytes(note, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU);
    pack_bytes(note, digest, sizeof digest);
    return build_id_from(bytes_of(digest, sizeof digest));
}

static void write_headers(const JitDump *dump, const Elf64_Shdr *placed, GByteArray *file)
{
    const u64 code_end = placed[TEXT].sh_offset + placed[TEXT].sh_size;
    const struct {
        Elf64_Ehdr file;
        Elf64_Phdr code, note;
    } headers = {
        .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                             HOST_IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT},
                 .e_type = ET_DYN,
                 .e_machine = (u16)dump->machine,
                 .e_version = EV_CURRENT,
                 .e_phoff = sizeof(Elf64_Ehdr),
                 .e_shoff = file->len,
                 .e_ehsize = sizeof(Elf64_Ehdr),
                 .e_phentsize = sizeof(Elf64_Phdr),
                 .e_phnum = 2,
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = SECTION_COUNT,
                 .e_shstrndx = SECTION_NAMES},
        .code = {.p_type = PT_LOAD,
                 .p_flags = PF_R | PF_X,
                 .p_filesz = code_end,
                 .p_memsz = code_end,
                 .p_align = JIT_FIRST_OFFSET},
        .note = {.p_type = PT_NOTE,
                 .p_flags = PF_R,
                 .p_offset = placed[NOTE].sh_offset,
                 .p_filesz = placed[NOTE].sh_size,
                 .p_align = 4},
    };
    memcpy(file->data, &headers, sizeof headers);
    pack_bytes(file, placed, SECTION_COUNT * sizeof *placed);
}

GBytes *jit_elf_pack(const JitDump *dump, BuildId *id)
{
    GByteArray *contents[SECTION_COUNT], *file = g_byte_array_new();
    for (size_t i = 0; i < SECTION_COUNT; i++)
        contents[i] = g_byte_array_new();
    pack_functions(dump, contents);
    *id = pack_note(dump, contents[NOTE]);
    jit_lines_pack(dump, JIT_FIRST_OFFSET + contents[TEXT]->len, contents[ABBREV], contents[INFO],
                   contents[LINE]);

    Elf64_Shdr placed[SECTION_COUNT];
    pack_zeros(file, JIT_FIRST_OFFSET);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        placed[i] = sections[i].header;
        placed[i].sh_name = add_name(contents[SECTION_NAMES], bytes_of_string(sections[i].name));
        placed[i].sh_offset = i ? file->len : 0;
        placed[i].sh_size = contents[i]->len;
        pack_bytes(file, contents[i]->data, contents[i]->len);
        pack_zeros(file, -file->len % sizeof(u64));
        g_byte_array_unref(contents[i]);
    }
    write_headers(dump, placed, file);
    return g_byte_array_free_to_bytes(file);
}
