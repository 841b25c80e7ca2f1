#include "symbols/dwarf/cfi.h"

#include "symbols/contents.h"
#include "symbols/elf/arm_exidx.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/plt.h"

enum { ENTRY_CODE_SIZE = 80 };

struct CfiReader {
    const Binary *binary;
    const Arch *arch;
    ElfFile *file; /* the reader's own handle on the binary's bytes */
    bool is_go;
    FdeTable *eh_frame, *debug_frame; /* the second is made on first use */
    InternTable *rows;                /* a few hundred serve all of a binary's code */
    GArray *functions;                /* FileRange, from symbols; made on first use */
};

CfiReader *cfi_reader_new(const Binary *binary, const Arch *arch)
{
    const ElfFile *shared = binary_user_file(binary);
    g_autoptr(ElfFile) file = shared ? elf_file_from_bytes(g_bytes_ref(shared->bytes)) : NULL;
    if (!file || !arch || file->header.e_machine != arch->machine)
        return NULL;
    CfiReader *reader = g_new(CfiReader, 1);
    *reader = (CfiReader){.binary = binary,
                          .arch = arch,
                          .is_go = go_linked(file),
                          .eh_frame = fde_table_new(file, ".eh_frame"),
                          .rows = intern_table_new(0)};
    reader->file = g_steal_pointer(&file);
    return reader;
}

void cfi_reader_free(CfiReader *reader)
{
    g_clear_pointer(&reader->debug_frame, fde_table_free);
    intern_table_free(reader->rows);
    g_clear_pointer(&reader->functions, g_array_unref);
    fde_table_free(reader->eh_frame);
    elf_file_free(reader->file);
    g_free(reader);
}

/* Older Go, and C built without unwind tables, have their CFI only in .debug_frame. */
static FdeTable *debug_frame(CfiReader *reader)
{
    if (!reader->debug_frame) {
        BinaryContents *contents = reader->binary->contents;
        LOCK_SCOPE(&contents->lock);
        const bool has_own = elf_file_section(contents->file, ".debug_frame");
        reader->debug_frame = fde_table_new(
            (has_own ? NULL : contents_debug_file(contents)) ?: contents->file, ".debug_frame");
    }
    return reader->debug_frame;
}

enum { LARGEST_ROW = sizeof(CfiRow) + CFI_MOST_REGISTERS * sizeof(CfiRule) };

static const CfiRow *keep_row(CfiReader *reader, const CfiRow *row)
{
    const void *value = intern(reader->rows, row, sizeof *row + row->rule_count * sizeof(CfiRule));
    return (const CfiRow *)intern_key(reader->rows, value).data;
}

const CfiRow *cfi_reader_row(CfiReader *reader, u64 offset)
{
    _Alignas(CfiRow) u8 space[LARGEST_ROW];
    CfiRow *row = (CfiRow *)space;
    u64 address;
    Fde fde;
    if (!elf_file_address_of(reader->file, offset, &address) ||
        !(fde_table_find(reader->eh_frame, address, &fde) ||
          fde_table_find(debug_frame(reader), address, &fde)) ||
        !cfi_row_at(&fde, address, reader->arch, row, row->rules))
        return NULL;
    return keep_row(reader, row);
}

const CfiRow *cfi_reader_row_at_call(CfiReader *reader, u64 offset)
{
    _Alignas(CfiRow) u8 space[LARGEST_ROW];
    CfiRow *row = (CfiRow *)space;
    u64 address;
    return reader->arch->machine == EM_ARM && elf_file_address_of(reader->file, offset, &address) &&
                   arm_exidx_row(reader->file, address, row, row->rules)
               ? keep_row(reader, row)
               : NULL;
}

Bytes cfi_reader_image(const CfiReader *reader)
{
    return bytes_view(reader->file->bytes);
}

bool cfi_reader_is_in_stub(const CfiReader *reader, u64 offset)
{
    u64 address;
    return elf_file_address_of(reader->file, offset, &address) &&
           plt_is_at_entry(reader->file, address);
}

static GArray *list_functions(const ElfFile *file)
{
    GArray *functions = ARRAY_OF(FileRange);
    u64 start;
    for (ElfSymbols at = elf_symbols_open_fullest(file); elf_symbols_next(&at);)
        if (GELF_ST_TYPE(at.entry.st_info) == STT_FUNC && at.entry.st_size && at.name.size &&
            !g_strstr_len((const char *)at.name.data, (gssize)at.name.size, ".cold") &&
            elf_file_offset_of(file, elf_symbol_address(file, &at.entry), &start))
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

bool cfi_reader_is_at_entry(CfiReader *reader, u64 offset)
{
    const u64 thumb_bit = reader->arch->machine == EM_ARM;
    u64 entry;
    return reader->file->header.e_entry &&
           elf_file_offset_of(reader->file, reader->file->header.e_entry & ~thumb_bit, &entry) &&
           offset - entry < ENTRY_CODE_SIZE && cfi_reader_symbol(reader, offset).start <= entry;
}

bool cfi_reader_is_go(const CfiReader *reader)
{
    return reader->is_go;
}
