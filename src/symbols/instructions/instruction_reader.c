#include "symbols/instructions/instruction_reader.h"

#include "base/intern.h"
#include "base/library.h"
#include "symbols/elf/elf_layout.h"
#include "symbols/instructions/decoded_instruction.h"
#include "symbols/location.h"
#include "symbols/symbol_table.h"

enum { LONGEST_FUNCTION = 4 << 20, MOST_LABELS = 256 };

/* The InstructionStart of each byte of a function. */
typedef struct {
    u64 start, size;
    u8 *starts;
} FunctionMap;

struct InstructionReader {
    typeof(ZydisDecoderDecodeFull) *decode; /* NULL without the library */
    typeof(ZydisMnemonicGetString) *mnemonic;
    ZydisDecoder decoder;
    InternTable *maps; /* by binary and start */
    Arena arena;
};

InstructionReader *instruction_reader_new(void)
{
    InstructionReader *reader = g_new(InstructionReader, 1);
    *reader = (InstructionReader){.maps = intern_table_new(sizeof(FunctionMap))};
    void *library = library_load(ZYDIS_LIBRARY);
    if (library) {
        FIND(library, ZydisDecoderInit)
        (&reader->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        reader->decode = FIND(library, ZydisDecoderDecodeFull);
        reader->mnemonic = FIND(library, ZydisMnemonicGetString);
    }
    return reader;
}

void instruction_reader_free(InstructionReader *reader)
{
    intern_table_free(reader->maps);
    arena_clear(&reader->arena);
    g_free(reader);
}

const char *instruction_reader_missing(const InstructionReader *reader)
{
    return reader->decode ? NULL : "install " ZYDIS_LIBRARY;
}

bool instruction_decode(const InstructionReader *reader, Bytes code, u64 address,
                        DecodedInstruction *instruction)
{
    instruction->address = address;
    return reader->decode &&
           ZYAN_SUCCESS(reader->decode(&reader->decoder, code.data, code.size, &instruction->info,
                                       instruction->operands));
}

const char *instruction_mnemonic(const InstructionReader *reader,
                                 const DecodedInstruction *instruction)
{
    return reader->mnemonic(instruction->info.mnemonic);
}

static bool decode(const InstructionReader *reader, const ElfFile *file, u64 address,
                   DecodedInstruction *instruction)
{
    return instruction_decode(reader, elf_file_bytes_at(file, address), address, instruction);
}

/* Even a stripped file has the bounds of its functions, for unwinding. */
static FunctionMap bounds_without_symbol(const Binary *binary, const ElfFile *file, u64 address)
{
    u64 offset;
    if (!elf_file_offset_of(file, address, &offset))
        return (FunctionMap){0};
    const FileRange range = binary_function_range(binary, offset);
    return (FunctionMap){.start = address - (offset - range.start),
                         .size = range.end - range.start};
}

static const Symbol *symbol_at(const Binary *binary, const ElfFile *file, u64 address)
{
    u64 offset;
    return elf_file_offset_of(file, address, &offset)
               ? location_function(binary_locate(binary, offset))
               : NULL;
}

/* An assembly label is a symbol too, but code may fall into it or jump past it. So look for the
 * sized symbol that encloses it. */
static FunctionMap bounds_of(const Binary *binary, const ElfFile *file, u64 address)
{
    const Symbol *own = symbol_at(binary, file, address), *symbol = own;
    for (unsigned i = 0; i < MOST_LABELS && symbol && !(symbol->rank & RANK_SIZED); i++)
        symbol = symbol_at(binary, file, symbol->start - 1);
    symbol = symbol && address - symbol->start < symbol->size ? symbol : own;
    const FunctionMap bounds = symbol ? (FunctionMap){.start = symbol->start, .size = symbol->size}
                                      : bounds_without_symbol(binary, file, address);
    return address - bounds.start < bounds.size && bounds.size <= LONGEST_FUNCTION
               ? bounds
               : (FunctionMap){0};
}

typedef struct {
    const InstructionReader *reader;
    const ElfFile *file;
    FunctionMap *map;
    GArray *targets, *tables; /* addresses */
    guint computed_jumps;
} JumpScan;

static void note_jump(JumpScan *scan, const DecodedInstruction *instruction)
{
    const ZydisDecodedOperand *first = instruction->operands,
                              *memory = first + (instruction->info.mnemonic == ZYDIS_MNEMONIC_LEA);
    const u64 next = instruction->address + instruction->info.length;
    const u64 target = instruction_jump_target(instruction);
    const bool jumps = instruction_is_jump(instruction);
    const bool is_relative =
        memory->type == ZYDIS_OPERAND_TYPE_MEMORY && memory->mem.base == ZYDIS_REGISTER_RIP;
    if (target)
        g_array_append_val(scan->targets, target);
    else if (jumps && !is_relative)
        scan->computed_jumps++;
    if (memory->type == ZYDIS_OPERAND_TYPE_MEMORY &&
        (memory == first ? jumps && !memory->mem.base : is_relative))
        ARRAY_ADD(u64, scan->tables, (is_relative ? next : 0) + (u64)memory->mem.disp.value);
}

static bool mark_jump_target(const FunctionMap *map, u64 address)
{
    u8 *start = address - map->start < map->size ? &map->starts[address - map->start] : NULL;
    if (start && *start == START_PLAIN)
        *start = START_JUMP_TARGET;
    return start && *start >= START_JUMP_TARGET;
}

/* Marks the targets of a switch's jump table, whose entries are addresses or offsets from the
 * table. A case may be in the function's cold part. */
static bool mark_table(const JumpScan *scan, u64 table, size_t size)
{
    Cursor entries = cursor_over(elf_file_bytes_at(scan->file, table), scan->file->swap);
    bool has_any = false;
    for (u64 offset; cursor_left(&entries);) {
        const u64 entry = cursor_unsigned(&entries, size),
                  address = size == sizeof(u64) ? entry : table + sign_extend(entry, 32);
        const bool is_inside = address - scan->map->start < scan->map->size;
        if (is_inside ? !mark_jump_target(scan->map, address)
                      : (i32)entry >= 0 || !elf_file_offset_of(scan->file, address, &offset))
            break;
        has_any |= is_inside;
    }
    return has_any;
}

static void sweep(JumpScan *scan, FunctionMap bounds, bool is_own)
{
    DecodedInstruction instruction;
    for (u64 at = 0;
         at < bounds.size && decode(scan->reader, scan->file, bounds.start + at, &instruction);
         at += instruction.info.length) {
        note_jump(scan, &instruction);
        if (is_own) {
            memset(bounds.starts + at, START_NONE, MIN(instruction.info.length, bounds.size - at));
            bounds.starts[at] = at ? START_PLAIN : START_OF_FUNCTION;
        }
    }
}

static void fill(const InstructionReader *reader, const Binary *binary, const ElfFile *file,
                 FunctionMap *map)
{
    g_autoptr(GArray) targets = ARRAY_OF(u64);
    g_autoptr(GArray) tables = ARRAY_OF(u64);
    JumpScan scan = {
        .reader = reader, .file = file, .map = map, .targets = targets, .tables = tables};
    sweep(&scan, *map, true);
    bool has_table = false;
    for (guint i = 0; scan.computed_jumps && i < tables->len; i++) {
        has_table |= mark_table(&scan, g_array_index(tables, u64, i), sizeof(i32));
        has_table |= mark_table(&scan, g_array_index(tables, u64, i), sizeof(u64));
    }
    for (u64 at = 0; scan.computed_jumps && !has_table && at < map->size; at++)
        mark_jump_target(map, map->start + at);

    /* A function's cold part lies elsewhere, and jumps back into it. */
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    for (guint i = 0, own = targets->len; i < own; i++) {
        const u64 target = g_array_index(targets, u64, i);
        const FunctionMap other =
            target - map->start < map->size ? (FunctionMap){0} : bounds_of(binary, file, target);
        if (g_hash_table_add(visited, GSIZE_TO_POINTER(other.start)))
            sweep(&scan, other, false);
    }
    FOR_EACH(u64, target, targets)
        mark_jump_target(map, *target);
}

static const FunctionMap *map_at(InstructionReader *reader, const Binary *binary, u64 address)
{
    const ElfFile *file = reader->decode ? binary_user_file(binary) : NULL;
    if (!file || file->header.e_machine != EM_X86_64)
        return NULL;
    const FunctionMap bounds = bounds_of(binary, file, address);
    const u64 key[] = {binary->index, bounds.start, bounds.size};
    FunctionMap *map = bounds.size ? intern(reader->maps, key, sizeof key) : NULL;
    if (map && !map->starts) {
        *map = (FunctionMap){.start = bounds.start,
                             .size = bounds.size,
                             .starts = arena_alloc(&reader->arena, bounds.size)};
        fill(reader, binary, file, map);
    }
    return map;
}

InstructionStart instruction_start_at(InstructionReader *reader, const Binary *binary, u64 address)
{
    const FunctionMap *map = map_at(reader, binary, address);
    return map ? map->starts[address - map->start] : START_UNKNOWN;
}

bool instruction_decode_at(InstructionReader *reader, const Binary *binary, u64 address,
                           DecodedInstruction *instruction)
{
    return decode(reader, binary_file(binary), address, instruction);
}

bool instruction_decode_before(InstructionReader *reader, const Binary *binary, u64 address,
                               DecodedInstruction *instruction)
{
    const FunctionMap *map = map_at(reader, binary, address);
    u64 at = map ? address - map->start : 0;
    while (at && map->starts[--at] == START_NONE)
        continue;
    return map && instruction_decode_at(reader, binary, map->start + at, instruction) &&
           instruction->address + instruction->info.length == address;
}

bool instruction_store_before_join(InstructionReader *reader, const Binary *binary, u64 address,
                                   StoreInstruction *store)
{
    DecodedInstruction last;
    const ZydisDecodedOperand *to = &last.operands[0], *from = &last.operands[1];
    if (instruction_start_at(reader, binary, address) != START_JUMP_TARGET ||
        !instruction_decode_before(reader, binary, address, &last) ||
        to->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return false;
    *store = (StoreInstruction){.address = last.address,
                                .base = instruction_register(to->mem.base),
                                .source = from->type == ZYDIS_OPERAND_TYPE_REGISTER
                                              ? instruction_register(from->reg.value)
                                              : -1,
                                .offset = to->mem.disp.value};
    return true;
}
