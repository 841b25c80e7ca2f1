#include "symbols/dwarf/cfi.h"

#include "symbols/contents.h"
#include "symbols/dwarf/dwarf_image.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/plt.h"

#include <dwarf.h>

enum { ENTRY_CODE_SIZE = 80 };

struct CfiReader {
    const Binary *binary;
    ElfFile *file; /* the reader's own handle on the binary's bytes */
    Dwarf_CFI *eh_frame;
    bool has_tried_debug_frame;
    DwarfImage debug_frame;
    GArray *functions; /* FileRange, from symbols; made on first use */
};

CfiReader *cfi_reader_new(const Binary *binary, unsigned machine)
{
    const ElfFile *shared = binary_user_file(binary);
    g_autoptr(ElfFile) file = shared ? elf_file_from_bytes(g_bytes_ref(shared->bytes)) : NULL;
    if (!file || file->header.e_machine != machine)
        return NULL;
    CfiReader *reader = g_new(CfiReader, 1);
    *reader = (CfiReader){.binary = binary, .eh_frame = dwarf_getcfi_elf(file->elf)};
    reader->file = g_steal_pointer(&file);
    return reader;
}

void cfi_reader_free(CfiReader *reader)
{
    dwarf_image_clear(&reader->debug_frame);
    g_clear_pointer(&reader->functions, g_array_unref);
    dwarf_cfi_end(reader->eh_frame);
    elf_file_free(reader->file);
    g_free(reader);
}

/* Older Go, and C built without unwind tables, have their CFI only in .debug_frame. */
static Dwarf_CFI *debug_frame(CfiReader *reader)
{
    if (!reader->has_tried_debug_frame) {
        reader->has_tried_debug_frame = true;
        const BinaryContents *contents = reader->binary->contents;
        LOCK_SCOPE(&reader->binary->contents->lock);
        Bytes *section = &reader->debug_frame.sections[DWARF_FRAME];
        *section = elf_file_read(contents->file, ".debug_frame");
        if (!section->size && contents_debug_file(reader->binary->contents))
            *section = elf_file_read(contents->debug, ".debug_frame");
        if (section->size)
            dwarf_image_open(&reader->debug_frame, reader->file);
    }
    return dwarf_getcfi(reader->debug_frame.dwarf);
}

static CfiRule expression_rule(const Dwarf_Op *operations, size_t count, bool is_value,
                               Arena *arena)
{
    count = MIN(count, G_MAXUINT16);
    CfiOperation *copy = arena_new(arena, CfiOperation, count);
    for (size_t i = 0; i < count; i++)
        copy[i] = (CfiOperation){.atom = operations[i].atom,
                                 .first = operations[i].number,
                                 .second = operations[i].number2,
                                 .offset = operations[i].offset};
    return (CfiRule){.kind = is_value ? CFI_IS_EXPRESSION : CFI_AT_EXPRESSION,
                     .operation_count = (u16)count,
                     .operations = copy};
}

/* libdw gives every rule as an expression; nearly all are one of two simple shapes. */
static CfiRule register_rule(const Dwarf_Op *operations, size_t count, Arena *arena)
{
    const Dwarf_Op *last = &operations[count - 1];
    if (operations[0].atom == DW_OP_call_frame_cfa &&
        (count == 1 || (count == 2 && last->atom == DW_OP_plus_uconst)))
        return (CfiRule){.kind = CFI_AT_CFA, .offset = count == 1 ? 0 : (i64)last->number};
    if (count == 1 && last->atom == DW_OP_regx)
        return (CfiRule){.kind = CFI_REGISTER_PLUS, .base = (u8)MIN(last->number, G_MAXUINT8)};
    bool is_value = last->atom == DW_OP_stack_value;
    return expression_rule(operations, count - is_value, is_value, arena);
}

const CfiRow *cfi_row_copy(const CfiRow *row, const CfiRule *rules, Arena *arena)
{
    CfiRow *copy = arena_alloc(arena, sizeof *row + row->rule_count * sizeof *rules);
    *copy = *row;
    memcpy(copy->rules, rules, row->rule_count * sizeof *rules);
    return copy;
}

static const CfiRow *copy_row(Dwarf_Frame *frame, unsigned registers, Arena *arena)
{
    CfiRow row = {0};
    Dwarf_Op *operations, scratch[3];
    size_t count;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &row.is_signal_frame);
    if (return_register < 0 || (unsigned)return_register >= registers ||
        dwarf_frame_cfa(frame, &operations, &count) != 0 || !count)
        return NULL;
    row.return_register = (u8)return_register;
    if (count == 1 && operations->atom == DW_OP_bregx)
        row.cfa = (CfiRule){.kind = CFI_REGISTER_PLUS,
                            .base = (u8)MIN(operations->number, G_MAXUINT8),
                            .offset = (i64)operations->number2};
    else
        row.cfa = expression_rule(operations, count, true, arena);

    CfiRule rules[CFI_MOST_REGISTERS];
    for (int target = 0; target < (int)registers; target++) {
        if (dwarf_frame_register(frame, target, scratch, &operations, &count) != 0)
            return NULL;
        /* Trust "undefined" only for the return address: libdw wrongly reports it for rbx. */
        if (!count) {
            row.is_outermost |= target == return_register && operations == scratch;
            continue;
        }
        /* The caller's stack pointer is the CFA, which the unwinder assumes. */
        if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
            operations[1].atom == DW_OP_stack_value)
            continue;
        rules[row.rule_count] = register_rule(operations, count, arena);
        rules[row.rule_count++].target = (u8)target;
    }
    return cfi_row_copy(&row, rules, arena);
}

static Dwarf_Frame *frame_at(CfiReader *reader, u64 offset)
{
    u64 address;
    Dwarf_Frame *frame;
    return elf_file_address_of(reader->file, offset, &address) &&
                   (dwarf_cfi_addrframe(reader->eh_frame, address, &frame) == 0 ||
                    dwarf_cfi_addrframe(debug_frame(reader), address, &frame) == 0)
               ? frame
               : NULL;
}

const CfiRow *cfi_reader_row(CfiReader *reader, u64 offset, unsigned registers, Arena *arena)
{
    g_autofree Dwarf_Frame *frame = frame_at(reader, offset);
    return frame ? copy_row(frame, registers, arena) : NULL;
}

bool cfi_reader_is_in_stub(const CfiReader *reader, u64 offset)
{
    u64 address;
    return elf_file_address_of(reader->file, offset, &address) &&
           plt_is_at_entry(reader->file, address);
}

bool cfi_reader_is_at_entry(const CfiReader *reader, u64 offset)
{
    u64 address, entry = reader->file->header.e_entry;
    return entry && elf_file_address_of(reader->file, offset, &address) &&
           address - entry < ENTRY_CODE_SIZE;
}

static GArray *list_functions(const ElfFile *file)
{
    GArray *functions = ARRAY_OF(FileRange);
    u64 start;
    for (ElfSymbols at = elf_symbols_open_fullest(file); elf_symbols_next(&at);)
        if (GELF_ST_TYPE(at.entry.st_info) == STT_FUNC && at.entry.st_size && at.name.size &&
            !g_strstr_len((const char *)at.name.data, (gssize)at.name.size, ".cold") &&
            elf_file_offset_of(file, at.entry.st_value, &start))
            ARRAY_ADD(FileRange, functions, .start = start, .end = start + at.entry.st_size);
    file_ranges_sort(functions);
    return functions;
}

FileRange cfi_reader_symbol(CfiReader *reader, u64 offset)
{
    if (!reader->functions)
        reader->functions = list_functions(reader->file);
    return file_ranges_find(reader->functions, offset);
}

bool cfi_reader_is_go(const CfiReader *reader)
{
    return go_linked(reader->file);
}
