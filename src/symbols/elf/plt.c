#include "symbols/elf/plt.h"

#include "base/intern.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/plt_stubs.h"

enum { USUAL_STUB_SIZE = 16, ARM_FIRST_SIZE = 20, JUMP_SIZE = 6, PUSH_SIZE = 5 };

typedef struct {
    const ElfFile *file;
    SymbolTable *table;
    InternTable *targets;   /* from a GOT slot's address to the name of its target */
    InternTable *resolvers; /* from an IFUNC's address to its name */
    GArray *lazy_slots;     /* u64: by the number that a lazy stub pushes */
} Stubs;

static bool holds_stubs(const ElfSection *section)
{
    return section->header.sh_flags & SHF_EXECINSTR &&
           (g_str_has_prefix(section->name, ".plt") || str_equal(section->name, ".iplt"));
}

static bool has_address(const ElfSection *section, u64 address)
{
    return section && address - section->header.sh_addr < section->header.sh_size;
}

static void find_resolvers(Stubs *stubs, const ElfFile *named)
{
    for (ElfSymbols at = elf_symbols_open_fullest(named); elf_symbols_next(&at);) {
        if (GELF_ST_TYPE(at.entry.st_info) != STT_GNU_IFUNC || !at.name.size)
            continue;
        Bytes *known = intern(stubs->resolvers, &at.entry.st_value, sizeof at.entry.st_value);
        if (!known->size || (known->data[0] == '_' && at.name.data[0] != '_') ||
            (GELF_ST_BIND(at.entry.st_info) == STB_GLOBAL && at.name.data[0] != '_'))
            *known = at.name;
    }
}

static bool get_relocation(const ElfSection *section, Elf_Data *entries, int index,
                           GElf_Rela *relocation)
{
    if (section->header.sh_type == SHT_RELA)
        return gelf_getrela(entries, index, relocation);
    GElf_Rel plain;
    if (!gelf_getrel(entries, index, &plain))
        return false;
    *relocation = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
    return true;
}

static void find_targets(Stubs *stubs, const ElfSection *section)
{
    ElfSymbols symbols =
        elf_symbols_open(stubs->file, elf_file_section_at(stubs->file, section->header.sh_link));
    Elf_Data *entries = elf_section_entries(stubs->file, section);
    bool is_lazy = g_str_has_suffix(section->name, ".plt");
    const ElfSection *table = elf_file_section(stubs->file, ".got");
    const ElfSection *lazy_table = elf_file_section(stubs->file, ".got.plt");
    GElf_Rela relocation;
    for (int i = 0; entries && get_relocation(section, entries, i, &relocation); i++) {
        /* Most relocations are of data, and no stub jumps through those. */
        if (!is_lazy && table && !has_address(table, relocation.r_offset) &&
            !has_address(lazy_table, relocation.r_offset))
            continue;
        Bytes name = {0};
        if ((symbols.next = GELF_R_SYM(relocation.r_info))) {
            name = elf_symbols_next(&symbols) ? symbols.name : name;
        } else if (is_lazy) {
            const Bytes *resolver =
                intern_find(stubs->resolvers, &relocation.r_addend, sizeof relocation.r_addend);
            name = resolver ? *resolver : name;
        }
        if (name.size)
            *(Bytes *)intern(stubs->targets, &relocation.r_offset, sizeof relocation.r_offset) =
                name;
        if (is_lazy)
            g_array_append_val(stubs->lazy_slots, relocation.r_offset);
    }
}

static void add_stub(Stubs *stubs, u64 start, u64 size, u64 slot)
{
    const Bytes *name = intern_find(stubs->targets, &slot, sizeof slot);
    if (name)
        symbol_table_add(stubs->table, &(Symbol){.raw_name = *name,
                                                 .start = start,
                                                 .size = size,
                                                 .rank = RANK_PLT_STUB | RANK_SIZED,
                                                 .is_plt_stub = true});
}

/* Steps over what may come before a stub's jump or push: endbr, mold's "mov $n,%r11d", "bnd". */
static size_t x86_prologue_size(Bytes code)
{
    size_t at = 0;
    if (code.size >= 4 && memcmp(code.data, "\xf3\x0f\x1e", 3) == 0)
        at += 4;
    if (code.size >= at + 6 && memcmp(code.data + at, "\x41\xbb", 2) == 0)
        at += 6;
    return at + (code.size > at && code.data[at] == 0xf2);
}

static u64 x86_slot(const Stubs *stubs, Bytes code, u64 address)
{
    size_t at = x86_prologue_size(code);
    Cursor in = cursor_over(code, HOST_IS_BIG_ENDIAN);
    cursor_skip(&in, at);
    bool is_64_bit = stubs->file->header.e_machine == EM_X86_64;
    u8 opcode = cursor_u8(&in);
    if (opcode == 0x68) { /* push: the lazy half of a stub that is in two sections */
        u32 number = cursor_u32(&in) / (u32)(is_64_bit ? 1 : sizeof(Elf32_Rel));
        return number < stubs->lazy_slots->len ? g_array_index(stubs->lazy_slots, u64, number) : 0;
    }
    u8 mode = cursor_u8(&in);
    u64 operand = sign_extend(cursor_u32(&in), 32);
    if (opcode != 0xff || in.overrun)
        return 0;
    if (mode == 0x25)
        return is_64_bit ? address + at + JUMP_SIZE + operand : (u32)operand;
    const ElfSection *table =
        elf_file_section(stubs->file, ".got.plt") ?: elf_file_section(stubs->file, ".got");
    return mode == 0xa3 && table ? table->header.sh_addr + operand : 0; /* jmp *n(%ebx) */
}

/* Stubs that hold only a jump and padding are half the usual size. */
static size_t x86_stub_size(Bytes code)
{
    bool is_short = code.size >= 8 && code.data[0] == 0xff &&
                    (code.data[1] == 0x25 || code.data[1] == 0xa3) && code.data[JUMP_SIZE] != 0x68;
    return is_short ? 8 : USUAL_STUB_SIZE;
}

static void add_x86_stubs(Stubs *stubs, Bytes code, u64 base)
{
    const size_t size = x86_stub_size(code);
    for (size_t at = 0; at + size <= code.size; at += size)
        add_stub(stubs, base + at, size, x86_slot(stubs, bytes_slice(code, at, size), base + at));
}

static void add_aligned_stubs(Stubs *stubs, PltStubReader *read, Bytes code, u64 base)
{
    for (u64 at = 0; at < code.size;) {
        const PltStub stub = read(stubs->file, bytes_slice(code, at, code.size - at), base + at);
        if (stub.size)
            add_stub(stubs, base + at, stub.size, stub.slot);
        at += stub.size ?: sizeof(u32);
    }
}

static bool is_x86(const ElfFile *file)
{
    return file->header.e_machine == EM_X86_64 || file->header.e_machine == EM_386;
}

void plt_add_symbols(SymbolTable *table, const ElfFile *file, const ElfFile *named)
{
    PltStubReader *read = plt_stub_reader(file->header.e_machine);
    if (!read && !is_x86(file))
        return;
    g_autoptr(InternTable) targets = intern_table_new(sizeof(Bytes));
    g_autoptr(InternTable) resolvers = intern_table_new(sizeof(Bytes));
    g_autoptr(GArray) lazy_slots = ARRAY_OF(u64);
    Stubs stubs = {.file = file,
                   .table = table,
                   .targets = targets,
                   .resolvers = resolvers,
                   .lazy_slots = lazy_slots};

    find_resolvers(&stubs, named);
    FOR_EACH(ElfSection, section, file->sections)
        if ((section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL) &&
            section->header.sh_flags & SHF_ALLOC)
            find_targets(&stubs, section);
    /* powerpc's .plt has only the pointers. Its stubs are among the other code. */
    const bool is_scattered = file->header.e_machine == EM_PPC64 && lazy_slots->len;
    FOR_EACH(ElfSection, section, file->sections) {
        if (!holds_stubs(section) && !(is_scattered && section->header.sh_flags & SHF_EXECINSTR))
            continue;
        const Bytes code = elf_section_read(file, section);
        if (read)
            add_aligned_stubs(&stubs, read, code, section->header.sh_addr);
        else
            add_x86_stubs(&stubs, code, section->header.sh_addr);
    }
}

bool plt_has_address(const ElfFile *file, u64 address)
{
    const ElfSection *section = elf_file_section_of_address(file, address);
    return section && holds_stubs(section);
}

bool plt_is_at_entry(const ElfFile *file, u64 address)
{
    FOR_EACH(ElfSection, section, file->sections) {
        u64 offset = address - section->header.sh_addr;
        if (!holds_stubs(section) || offset >= section->header.sh_size)
            continue;
        const u64 first_size = file->header.e_machine == EM_ARM ? ARM_FIRST_SIZE : USUAL_STUB_SIZE;
        /* The first stub of .plt calls the dynamic linker, and pushes. */
        if (str_equal(section->name, ".plt") && offset < first_size &&
            elf_file_section_of_type(file, SHT_DYNAMIC))
            return false;
        if (!is_x86(file))
            return true;
        Bytes code = elf_section_read(file, section);
        size_t size = x86_stub_size(code);
        Bytes stub = bytes_slice(code, offset - offset % size, size);
        size_t push = x86_prologue_size(stub);
        if (push < stub.size && stub.data[push] == 0xff)
            push += JUMP_SIZE;
        return push >= stub.size || stub.data[push] != 0x68 || offset % size < push + PUSH_SIZE;
    }
    return false;
}
