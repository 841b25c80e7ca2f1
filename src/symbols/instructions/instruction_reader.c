#include "symbols/instructions/decoded_instruction.h"

#include "base/library.h"
#include "symbols/contents.h"

#include <dwarf.h>

enum { LONGEST_FUNCTION = 4 << 20, MOST_LABELS = 256, REGISTER_COUNT = 16 };

/* The Start of each byte of a function. */
typedef struct {
    u64 start, size;
    u8 *starts;
} Outline;

struct InstructionReader {
    typeof(ZydisDecoderDecodeFull) *decode; /* NULL without the library */
    ZydisDecoder decoder;
    InternTable *outlines; /* by binary and start */
    Arena arena;
};

InstructionReader *instruction_reader_new(void)
{
    InstructionReader *reader = g_new(InstructionReader, 1);
    *reader = (InstructionReader){.outlines = intern_table_new(sizeof(Outline))};
    void *library = library_load(ZYDIS_LIBRARY);
    if (library) {
        FIND(library, ZydisDecoderInit)
        (&reader->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        reader->decode = FIND(library, ZydisDecoderDecodeFull);
    }
    return reader;
}

void instruction_reader_free(InstructionReader *reader)
{
    intern_table_free(reader->outlines);
    arena_clear(&reader->arena);
    g_free(reader);
}

const char *instruction_reader_lack(const InstructionReader *reader)
{
    return reader->decode ? NULL : "install " ZYDIS_LIBRARY;
}

int instruction_register(ZydisRegister part)
{
    /* Each width has them in the order of their encodings, but the bytes have four more. */
    static const u8 numbers[REGISTER_COUNT] = {0, 2, 1,  3,  7,  6,  4,  5,
                                               8, 9, 10, 11, 12, 13, 14, 15};
    if (part >= ZYDIS_REGISTER_AL && part <= ZYDIS_REGISTER_R15B)
        return numbers[part - (part < ZYDIS_REGISTER_AH ? ZYDIS_REGISTER_AL : ZYDIS_REGISTER_AH)];
    /* Since Zydis 5, APX's registers lie between the widths. */
    static const ZydisRegister firsts[] = {ZYDIS_REGISTER_AX, ZYDIS_REGISTER_EAX,
                                           ZYDIS_REGISTER_RAX};
    for (size_t i = 0; i < G_N_ELEMENTS(firsts); i++)
        if (part >= firsts[i] && part < firsts[i] + REGISTER_COUNT)
            return numbers[part - firsts[i]];
    return -1;
}

bool instruction_falls_through(const Instruction *instruction)
{
    const ZydisInstructionCategory category = instruction->is.meta.category;
    return category != ZYDIS_CATEGORY_CALL && category != ZYDIS_CATEGORY_RET &&
           category != ZYDIS_CATEGORY_UNCOND_BR && category != ZYDIS_CATEGORY_SYSCALL &&
           category != ZYDIS_CATEGORY_INTERRUPT;
}

static bool is_jump(const Instruction *instruction)
{
    return instruction->is.meta.category == ZYDIS_CATEGORY_COND_BR ||
           instruction->is.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
}

u64 instruction_jump_target(const Instruction *instruction)
{
    return is_jump(instruction) && instruction->operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE
               ? instruction->address + instruction->is.length + instruction->operands->imm.value.u
               : 0;
}

bool instruction_writes(const Instruction *instruction, int number)
{
    for (unsigned i = 0; number >= 0 && i < instruction->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            instruction_register(operand->reg.value) == number)
            return true;
    }
    return false;
}

static Cursor bytes_at(const ElfFile *file, u64 address)
{
    Cursor rest = cursor_over(bytes_view(file->bytes), file->swap);
    u64 offset = UINT64_MAX;
    elf_file_offset_of(file, address, &offset);
    cursor_skip(&rest, offset);
    return rest;
}

static bool decode(const InstructionReader *reader, const ElfFile *file, u64 address,
                   Instruction *instruction)
{
    const Cursor code = bytes_at(file, address);
    instruction->address = address;
    return ZYAN_SUCCESS(reader->decode(&reader->decoder, code.at, cursor_left(&code),
                                       &instruction->is, instruction->operands));
}

/* Even a stripped file has a sorted table of where its functions start, for unwinding. */
static Outline bounds_by_unwind_table(const ElfFile *file, u64 address)
{
    const ElfSection *section = elf_file_section(file, ".eh_frame_hdr");
    Cursor table = section ? bytes_at(file, section->header.sh_addr) : (Cursor){0};
    const Bytes forms = cursor_bytes(&table, 2 * sizeof(u32));
    const u64 count = cursor_u32(&table);
    const Bytes entries = cursor_bytes(&table, 2 * sizeof(i32) * count);
    if (!section || !entries.data || !forms.data || forms.data[2] != DW_EH_PE_udata4 ||
        forms.data[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return (Outline){0};
    u64 start = 0, end = 0;
    for (u64 low = 0, high = count; low < high;) {
        const u64 middle = (low + high) / 2;
        const u64 entry = section->header.sh_addr +
                          sign_extend(load_u32(entries.data + 2 * sizeof(i32) * middle, false), 32);
        *(entry <= address ? &start : &end) = entry;
        *(entry <= address ? &low : &high) = middle + (entry <= address);
    }
    FOR_EACH(ElfSection, code, file->sections)
        if (start - code->header.sh_addr < code->header.sh_size &&
            code->header.sh_flags & SHF_EXECINSTR)
            return (Outline){
                start, MIN(end ?: UINT64_MAX, code->header.sh_addr + code->header.sh_size) - start};
    return (Outline){0};
}

static const Symbol *symbol_at(const Binary *binary, const ElfFile *file, u64 address)
{
    u64 offset;
    return elf_file_offset_of(file, address, &offset)
               ? location_function(binary_locate(binary, offset))
               : NULL;
}

/* A label in assembly is a symbol too, but code may run into it, and jump past it. */
static Outline bounds_of(const Binary *binary, const ElfFile *file, u64 address)
{
    const Symbol *own = symbol_at(binary, file, address), *symbol = own;
    for (unsigned i = 0; i < MOST_LABELS && symbol && !(symbol->rank & RANK_SIZED); i++)
        symbol = symbol_at(binary, file, symbol->start - 1);
    symbol = symbol && address - symbol->start < symbol->size ? symbol : own;
    const Outline bounds =
        symbol ? (Outline){symbol->start, symbol->size} : bounds_by_unwind_table(file, address);
    return address - bounds.start < bounds.size && bounds.size <= LONGEST_FUNCTION ? bounds
                                                                                   : (Outline){0};
}

typedef struct {
    const InstructionReader *reader;
    const ElfFile *file;
    Outline *outline;
    GArray *targets, *tables; /* addresses */
    guint computed_jumps;
} Survey;

static void note(Survey *survey, const Instruction *instruction)
{
    const ZydisDecodedOperand *first = instruction->operands,
                              *memory = first + (instruction->is.mnemonic == ZYDIS_MNEMONIC_LEA);
    const u64 next = instruction->address + instruction->is.length;
    const u64 target = instruction_jump_target(instruction);
    const bool jumps = is_jump(instruction);
    const bool is_relative =
        memory->type == ZYDIS_OPERAND_TYPE_MEMORY && memory->mem.base == ZYDIS_REGISTER_RIP;
    if (target)
        g_array_append_val(survey->targets, target);
    else if (jumps && !is_relative)
        survey->computed_jumps++;
    if (memory->type == ZYDIS_OPERAND_TYPE_MEMORY &&
        (memory == first ? jumps && !memory->mem.base : is_relative))
        g_array_append_vals(survey->tables,
                            &(u64){(is_relative ? next : 0) + (u64)memory->mem.disp.value}, 1);
}

static bool mark_joined(const Outline *outline, u64 address)
{
    u8 *start = address - outline->start < outline->size
                    ? &outline->starts[address - outline->start]
                    : NULL;
    if (start && *start == START_PLAIN)
        *start = START_JOINED;
    return start && *start >= START_JOINED;
}

/* A switch's table has addresses, or distances from the table. A case may be in a cold part. */
static bool mark_table(const Survey *survey, u64 table, size_t size)
{
    Cursor entries = bytes_at(survey->file, table);
    bool has_any = false;
    for (u64 offset; cursor_left(&entries);) {
        const u64 entry = cursor_unsigned(&entries, size),
                  address = size == sizeof(u64) ? entry : table + sign_extend(entry, 32);
        const bool is_inside = address - survey->outline->start < survey->outline->size;
        if (is_inside ? !mark_joined(survey->outline, address)
                      : (i32)entry >= 0 || !elf_file_offset_of(survey->file, address, &offset))
            break;
        has_any |= is_inside;
    }
    return has_any;
}

static void sweep(Survey *survey, Outline bounds, bool is_own)
{
    Instruction instruction;
    for (u64 at = 0;
         at < bounds.size && decode(survey->reader, survey->file, bounds.start + at, &instruction);
         at += instruction.is.length) {
        note(survey, &instruction);
        if (is_own) {
            memset(bounds.starts + at, START_NONE, MIN(instruction.is.length, bounds.size - at));
            bounds.starts[at] = at ? START_PLAIN : START_OF_FUNCTION;
        }
    }
}

static void fill(const InstructionReader *reader, const Binary *binary, const ElfFile *file,
                 Outline *outline)
{
    g_autoptr(GArray) targets = ARRAY_OF(u64);
    g_autoptr(GArray) tables = ARRAY_OF(u64);
    Survey survey = {reader, file, outline, targets, tables};
    sweep(&survey, *outline, true);
    bool has_table = false;
    for (guint i = 0; survey.computed_jumps && i < tables->len; i++) {
        has_table |= mark_table(&survey, g_array_index(tables, u64, i), sizeof(i32));
        has_table |= mark_table(&survey, g_array_index(tables, u64, i), sizeof(u64));
    }
    for (u64 at = 0; survey.computed_jumps && !has_table && at < outline->size; at++)
        mark_joined(outline, outline->start + at);

    /* A cold part lies elsewhere, and jumps back. */
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    for (guint i = 0, own = targets->len; i < own; i++) {
        const u64 target = g_array_index(targets, u64, i);
        const Outline other = target - outline->start < outline->size
                                  ? (Outline){0}
                                  : bounds_of(binary, file, target);
        if (g_hash_table_add(visited, GSIZE_TO_POINTER(other.start)))
            sweep(&survey, other, false);
    }
    FOR_EACH(u64, target, targets)
        mark_joined(outline, *target);
}

static const Outline *outline_at(InstructionReader *reader, const Binary *binary, u64 address)
{
    const ElfFile *file = reader->decode && binary_is_file(binary) ? binary_file(binary) : NULL;
    if (!file || file->header.e_machine != EM_X86_64)
        return NULL;
    const Outline bounds = bounds_of(binary, file, address);
    const u64 key[] = {binary->index, bounds.start, bounds.size};
    Outline *outline = bounds.size ? intern(reader->outlines, key, sizeof key) : NULL;
    if (outline && !outline->starts) {
        *outline = (Outline){bounds.start, bounds.size, arena_alloc(&reader->arena, bounds.size)};
        fill(reader, binary, file, outline);
    }
    return outline;
}

Start instruction_start_at(InstructionReader *reader, const Binary *binary, u64 address)
{
    const Outline *outline = outline_at(reader, binary, address);
    return outline ? outline->starts[address - outline->start] : START_UNKNOWN;
}

bool instruction_at(InstructionReader *reader, const Binary *binary, u64 address,
                    Instruction *instruction)
{
    return decode(reader, binary_file(binary), address, instruction);
}

bool instruction_before(InstructionReader *reader, const Binary *binary, u64 address,
                        Instruction *instruction)
{
    const Outline *outline = outline_at(reader, binary, address);
    u64 at = outline ? address - outline->start : 0;
    while (at && outline->starts[--at] == START_NONE)
        continue;
    return outline && instruction_at(reader, binary, outline->start + at, instruction) &&
           instruction->address + instruction->is.length == address;
}

bool instruction_store_before_join(InstructionReader *reader, const Binary *binary, u64 address,
                                   StoreInstruction *store)
{
    Instruction last;
    const ZydisDecodedOperand *to = &last.operands[0], *from = &last.operands[1];
    if (instruction_start_at(reader, binary, address) != START_JOINED ||
        !instruction_before(reader, binary, address, &last) ||
        to->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return false;
    *store = (StoreInstruction){
        last.address, instruction_register(to->mem.base),
        from->type == ZYDIS_OPERAND_TYPE_REGISTER ? instruction_register(from->reg.value) : -1,
        to->mem.disp.value};
    return true;
}
