#include "symbols/types/program_types.h"

#include "symbols/contents.h"
#include "symbols/dwarf/cfi_row.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/lookup.h"

enum { LOWEST_FIXED_ADDRESS = 1 << 20 };

static bool can_decode(ProgramTypes *program)
{
    const GElf_Ehdr *header = &program->file->header;
    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    if (header->e_machine != EM_X86_64)
        return header->e_machine == EM_AARCH64;
    program->instructions = instruction_reader_new();
    return !instruction_reader_missing(program->instructions);
}

TypeOutcome program_types_init(ProgramTypes *program, const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    const ElfFile *described = contents_dwarf_file(contents);
    *program = (ProgramTypes){.binary = binary, .file = contents->file};
    if (!described)
        return contents->kallsyms || contents->file ? UNKNOWN_WITHOUT_DEBUG_INFO
                                                    : UNKNOWN_WITHOUT_CODE;
    /* Go's calls keep no register, which the analysis counts on. */
    if (!can_decode(program) || contents_go_table(contents))
        return UNKNOWN_WITHOUT_CODE;
    program->info = debug_info_open(described, &contents->files, DETAIL_VARIABLES);
    if (program->info) {
        program->arch = arch_of_machine(program->file->header.e_machine);
        program->types = type_reader_new(program->info);
        program->variables = variable_index_new(program->info);
        program->globals = intern_table_new(sizeof(GlobalVariable));
        program->eh_frame = fde_table_new(program->file, ".eh_frame");
    }
    return UNKNOWN_WITHOUT_DEBUG_INFO;
}

void program_types_clear(ProgramTypes *program)
{
    g_clear_pointer(&program->debug_frame, fde_table_free);
    g_clear_pointer(&program->eh_frame, fde_table_free);
    g_clear_pointer(&program->got, intern_table_free);
    g_clear_pointer(&program->globals, intern_table_free);
    g_clear_pointer(&program->variables, variable_index_free);
    g_clear_pointer(&program->types, type_reader_free);
    g_clear_pointer(&program->info, debug_info_free);
    g_clear_pointer(&program->instructions, instruction_reader_free);
}

static bool is_code(const ElfFile *file, u64 address)
{
    const ElfSection *section = elf_file_section_of_address(file, address);
    return section && section->header.sh_flags & SHF_EXECINSTR;
}

const GlobalVariable *program_global_at(ProgramTypes *program, DebugUnit *user, u64 address)
{
    const u64 key[] = {user->offset, address};
    GlobalVariable *global = intern(program->globals, key, sizeof key);
    const Symbol *symbol = global->is_known || is_code(program->file, address)
                               ? NULL
                               : lookup_symbol(program->binary, address);
    Dwarf_Die *entry = symbol && symbol->rank & RANK_SIZED
                           ? variable_index_find(program->variables, symbol, user)
                           : NULL;
    if (entry)
        *global = (GlobalVariable){.type = type_reader_type_of(program->types, entry),
                                   .name = symbol->name,
                                   .offset = address - symbol->start};
    global->is_known = true;
    return global;
}

bool program_function_is_clone(const ProgramTypes *program, u64 address)
{
    const Symbol *symbol = lookup_symbol(program->binary, address);
    return !symbol ||
           g_strstr_len((const char *)symbol->raw_name.data, (gssize)symbol->raw_name.size, ".");
}

static void read_got(ProgramTypes *program, const ElfSection *got, const ElfSection *relocations)
{
    const ElfFile *file = program->file;
    Elf_Data *entries = elf_section_entries(file, relocations);
    const ElfSymbols symbols = elf_symbols_open(file, elf_file_section_of_type(file, SHT_DYNSYM));
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; entries && gelf_getrela(entries, i, &relocation); i++)
        if (relocation.r_offset - got->header.sh_addr < got->header.sh_size && symbols.entries &&
            gelf_getsym(symbols.entries, (int)GELF_R_SYM(relocation.r_info), &symbol) &&
            (GELF_R_SYM(relocation.r_info)
                 ? symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT
                 : GELF_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE ||
                       GELF_R_TYPE(relocation.r_info) == R_AARCH64_RELATIVE))
            *(u64 *)intern(program->got, &relocation.r_offset, sizeof(u64)) =
                symbol.st_value + (u64)relocation.r_addend;
}

u64 program_got_entry(ProgramTypes *program, u64 slot)
{
    if (!program->got) {
        const ElfSection *got = elf_file_section(program->file, ".got"),
                         *relocations = elf_file_section(program->file, ".rela.dyn");
        program->got = intern_table_new(sizeof(u64));
        if (got && relocations)
            read_got(program, got, relocations);
    }
    const u64 *address = intern_find(program->got, &slot, sizeof slot);
    return address ? *address : 0;
}

bool program_may_have_address(const ProgramTypes *program, u64 number)
{
    if (program->file->header.e_type != ET_EXEC || number < LOWEST_FIXED_ADDRESS)
        return false;
    FOR_EACH(GElf_Phdr, segment, program->file->segments)
        if (number - segment->p_vaddr < segment->p_memsz)
            return true;
    return false;
}

/* The kernel has its CFI only in .debug_frame. */
static FdeTable *debug_frame(ProgramTypes *program)
{
    if (!program->debug_frame)
        program->debug_frame =
            fde_table_new(contents_dwarf_file(program->binary->contents), ".debug_frame");
    return program->debug_frame;
}

bool program_cfa_at(ProgramTypes *program, u64 address, u8 *base, i64 *offset)
{
    Fde fde;
    CfiRow row;
    CfiRule rules[CFI_MOST_REGISTERS];
    if (!(fde_table_find(program->eh_frame, address, &fde) ||
          fde_table_find(debug_frame(program), address, &fde)) ||
        !cfi_row_at(&fde, address, program->arch, &row, rules) ||
        row.cfa.kind != CFI_REGISTER_PLUS || row.cfa.base >= SCRATCH_REGISTER)
        return false;
    *base = row.cfa.base;
    *offset = row.cfa.offset;
    return true;
}
