#include "symbols/jit/jit_elf.h"

#include "base/intern.h"
#include "perfdata/pack.h"

#include <dwarf.h>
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

static void pack_functions(const JitdumpIndex *dump, GByteArray *const *contents)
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

enum { DWARF_VERSION = 4 };

#define PACK(out, ...) pack_bytes(out, (const u8[]){__VA_ARGS__}, sizeof((const u8[]){__VA_ARGS__}))

/* SLEB128. For a number from 0 to 2^63 - 1, this is also valid ULEB128. */
static void pack_leb128(GByteArray *out, i64 value)
{
    for (; value < -64 || value >= 64; value >>= 7)
        PACK(out, (u8)(value | 0x80));
    PACK(out, (u8)(value & 0x7f));
}

static void pack_string(GByteArray *out, const char *text)
{
    pack_bytes(out, text, strlen(text) + 1);
}

static void pack_with_length(GByteArray *out, const GByteArray *content)
{
    pack_u32(out, content->len);
    pack_bytes(out, content->data, content->len);
}

static void pack_address(GByteArray *program, u64 address)
{
    PACK(program, 0, 1 + sizeof address, DW_LNE_set_address);
    pack_u64(program, address);
}

static int compare_offsets(const void *a, const void *b)
{
    return COMPARE(((const JitLine *)a)->offset, ((const JitLine *)b)->offset);
}

static void pack_sequence(const JitFunction *function, InternTable *files, GByteArray *program)
{
    g_autoptr(GArray) entries = jit_lines_read(function->lines);
    array_sort_if_needed(entries, compare_offsets);
    const guint start = program->len;
    i64 line = 1;
    FOR_EACH(JitLine, entry, entries) {
        if (entry->offset >= function->symbol.size)
            break;
        /* An empty name would end the file table. */
        const Bytes name = entry->file.size ? entry->file : bytes_of_string("??");
        u32 *number = intern(files, name.data, name.size);
        *number = *number ?: intern_values(files)->len;
        pack_address(program, function->symbol.start + entry->offset);
        PACK(program, DW_LNS_set_file);
        pack_leb128(program, *number);
        PACK(program, DW_LNS_advance_line);
        pack_leb128(program, entry->line - line);
        PACK(program, DW_LNS_copy);
        line = entry->line;
    }
    if (program->len > start) {
        pack_address(program, function->symbol.start + function->symbol.size);
        PACK(program, 0, 1, DW_LNE_end_sequence);
    }
}

static void pack_line_table(const JitdumpIndex *dump, GByteArray *out)
{
    g_autoptr(InternTable) files = intern_table_new(sizeof(u32));
    g_autoptr(GByteArray) program = g_byte_array_new();
    FOR_EACH(JitFunction, function, dump->functions)
        pack_sequence(function, files, program);

    g_autoptr(GByteArray) header = g_byte_array_new();
    PACK(header, 1, 1, 1, 0, 1); /* steps of one; special opcodes are unused */
    PACK(header, DW_LNS_set_isa + 1, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1); /* operand counts */
    PACK(header, 0);                                                      /* no folders */
    FOR_EACH_POINTER(u32, number, intern_values(files)) {
        pack_string(header, (const char *)intern_key(files, number).data);
        PACK(header, 0, 0, 0);
    }
    PACK(header, 0);

    g_autoptr(GByteArray) table = g_byte_array_new();
    pack_bytes(table, &(u16){DWARF_VERSION}, sizeof(u16));
    pack_with_length(table, header);
    pack_bytes(table, program->data, program->len);
    pack_with_length(out, table);
}

/* The source lines, as the three sections of one DWARF unit. */
static void pack_dwarf(const JitdumpIndex *dump, GByteArray *const *contents)
{
    PACK(contents[ABBREV], 1, DW_TAG_compile_unit, DW_CHILDREN_no, DW_AT_name, DW_FORM_string,
         DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_addr, DW_AT_stmt_list,
         DW_FORM_sec_offset, 0, 0, 0);

    g_autoptr(GByteArray) unit = g_byte_array_new();
    pack_bytes(unit, &(u16){DWARF_VERSION}, sizeof(u16));
    pack_u32(unit, 0);
    PACK(unit, sizeof(u64), 1);
    pack_string(unit, "jit");
    pack_u64(unit, JIT_FIRST_OFFSET);
    pack_u64(unit, JIT_FIRST_OFFSET + contents[TEXT]->len);
    pack_u32(unit, 0);
    pack_with_length(contents[INFO], unit);
    pack_line_table(dump, contents[LINE]);
}

static BuildId pack_note(const JitdumpIndex *dump, GByteArray *note)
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

static void write_headers(const JitdumpIndex *dump, const Elf64_Shdr *placed, GByteArray *file)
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

GBytes *jit_elf_pack(const JitdumpIndex *dump, BuildId *id)
{
    GByteArray *contents[SECTION_COUNT], *file = g_byte_array_new();
    for (size_t i = 0; i < SECTION_COUNT; i++)
        contents[i] = g_byte_array_new();
    pack_functions(dump, contents);
    *id = pack_note(dump, contents[NOTE]);
    pack_dwarf(dump, contents);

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
