#include "symbols/elf/eh_frame.h"

#include "base/ranges/range_index.h"

#include <dwarf.h>

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

/* A section's bytes and load address, for decoding pc-relative pointers. */
typedef struct {
    const u8 *section;
    u64 address;
    size_t word_size;
    bool swap;
} Section;

static Section section_of(const ElfFile *file, Bytes bytes, u64 address)
{
    return (Section){.section = bytes.data,
                     .address = address,
                     .word_size = elf_file_word_size(file),
                     .swap = file->swap};
}

static u64 read_number(const Section *section, Cursor *in, u8 encoding)
{
    static const u8 sizes[] = {[DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    const u8 format = encoding & FORMAT_MASK & ~DW_EH_PE_signed;
    if (format == DW_EH_PE_uleb128)
        return encoding & DW_EH_PE_signed ? (u64)cursor_sleb128(in) : cursor_leb128(in);
    const size_t size = format == DW_EH_PE_absptr      ? section->word_size
                        : format < G_N_ELEMENTS(sizes) ? sizes[format]
                                                       : 0;
    if (!size) {
        cursor_fail(in);
        return 0;
    }
    return narrow(cursor_unsigned(in, size), 8 * (unsigned)size, encoding & DW_EH_PE_signed);
}

static u64 read_pointer(const Section *section, Cursor *in, u8 encoding)
{
    const u64 here = section->address + (u64)(in->at - section->section);
    const u64 number = read_number(section, in, encoding);
    if ((encoding & BASE_MASK) > DW_EH_PE_pcrel)
        cursor_fail(in);
    const u64 address = encoding & DW_EH_PE_pcrel ? here + number : number;
    return section->word_size == sizeof(u32) ? (u32)address : address;
}

struct FdeTable {
    Section section;
    Bytes bytes;
    bool is_for_debugger; /* .debug_frame, which differs in a few details */
    /* The linker's index of pairs of 32-bit offsets from `index_address`; or else one of our own.
     */
    Bytes index;
    u64 index_address;
    RangeIndex *ranges; /* its items are offsets in the section */
};

/* A CIE or an FDE. */
typedef struct {
    Cursor body;
    u64 cie, end; /* offsets in the section. A CIE has UINT64_MAX for the first */
} Entry;

static bool read_entry(const FdeTable *table, u64 offset, Entry *entry)
{
    Cursor in = cursor_over(table->bytes, table->section.swap);
    cursor_skip(&in, offset);
    u64 length = cursor_u32(&in);
    const bool is_wide = length == UINT32_MAX;
    length = is_wide ? cursor_u64(&in) : length;
    if (!length)
        return false;
    const u64 position = (u64)(in.at - table->bytes.data);
    entry->body = cursor_split(&in, length);
    entry->end = position + length;
    const size_t id_size = is_wide && table->is_for_debugger ? sizeof(u64) : sizeof(u32);
    const u64 id = cursor_unsigned(&entry->body, id_size);
    if (table->is_for_debugger)
        entry->cie = id == narrow(UINT64_MAX, 8 * (unsigned)id_size, false) ? UINT64_MAX : id;
    else
        entry->cie = id ? position - id : UINT64_MAX;
    return !entry->body.overrun;
}

/* Fills in what an FDE has from its CIE. Returns whether its FDEs have augmentation data. */
static bool read_cie(const FdeTable *table, Cursor *in, Fde *fde)
{
    const u8 version = cursor_u8(in);
    const char *letters = cursor_string(in);
    cursor_skip(in, version >= 4 ? 2 : 0); /* the sizes of addresses and segments */
    fde->code_factor = cursor_leb128(in);
    fde->data_factor = cursor_sleb128(in);
    fde->return_register = version == 1 ? cursor_u8(in) : cursor_leb128(in);
    const bool has_data = *letters == 'z';
    Cursor data = cursor_split(in, has_data ? cursor_leb128(in) : 0);
    for (const char *letter = letters + has_data; *letter; letter++) {
        if (*letter == 'S')
            fde->is_signal_frame = true;
        else if (!has_data)
            cursor_fail(in);
        else if (*letter == 'R')
            fde->encoding = cursor_u8(&data);
        else if (*letter == 'L')
            cursor_u8(&data);
        else if (*letter == 'P')
            read_number(&table->section, &data, cursor_u8(&data));
    }
    fde->initial_instructions = *in;
    return has_data;
}

static bool read_fde(const FdeTable *table, u64 offset, Fde *fde)
{
    Entry own, cie;
    if (!read_entry(table, offset, &own) || !read_entry(table, own.cie, &cie) ||
        cie.cie != UINT64_MAX)
        return false;
    *fde = (Fde){.table = table, .encoding = DW_EH_PE_absptr};
    const bool has_data = read_cie(table, &cie.body, fde);
    fde->start = fde_read_address(fde, &own.body);
    fde->size = read_number(&table->section, &own.body, fde->encoding);
    cursor_skip(&own.body, has_data ? cursor_leb128(&own.body) : 0);
    fde->instructions = own.body;
    return !own.body.overrun && !cie.body.overrun;
}

u64 fde_read_address(const Fde *fde, Cursor *in)
{
    return read_pointer(&fde->table->section, in, fde->encoding);
}

static void find_index(FdeTable *table, const ElfFile *file)
{
    ElfSection *found = elf_file_section(file, ".eh_frame_hdr");
    const Bytes header = elf_section_read(file, found);
    if (!found || eh_frame_address(file, header, found->header.sh_addr) != table->section.address)
        return;
    Cursor in = cursor_over(header, file->swap);
    cursor_skip(&in, 1);
    const u8 of_pointer = cursor_u8(&in), of_count = cursor_u8(&in), of_table = cursor_u8(&in);
    read_number(&table->section, &in, of_pointer);
    const u64 count = read_number(&table->section, &in, of_count);
    if (of_table == (DW_EH_PE_datarel | DW_EH_PE_sdata4) && count <= G_MAXUINT32)
        table->index = cursor_bytes(&in, count * 2 * sizeof(u32));
    table->index_address = found->header.sh_addr;
}

FdeTable *fde_table_new(const ElfFile *file, const char *section_name)
{
    ElfSection *found = elf_file_section(file, section_name);
    const Bytes bytes = elf_section_read(file, found);
    FdeTable *table = g_new(FdeTable, 1);
    *table = (FdeTable){.section = section_of(file, bytes, found ? found->header.sh_addr : 0),
                        .bytes = bytes,
                        .is_for_debugger = str_equal(section_name, ".debug_frame")};
    if (found && !table->is_for_debugger)
        find_index(table, file);
    return table;
}

void fde_table_free(FdeTable *table)
{
    g_clear_pointer(&table->ranges, g_array_unref);
    g_free(table);
}

static u64 indexed_address(const FdeTable *table, size_t pair, size_t member)
{
    const u8 *at = table->index.data + (2 * pair + member) * sizeof(u32);
    return table->index_address + sign_extend(load_u32(at, table->section.swap), 32);
}

static u64 find_by_index(const FdeTable *table, u64 address)
{
    size_t low = 0;
    for (size_t count = table->index.size / (2 * sizeof(u32)); count > 1; count -= count / 2)
        low += indexed_address(table, low + count / 2, 0) <= address ? count / 2 : 0;
    /* An empty function has the same start as the next, and may come after it. */
    Fde fde;
    while (low && indexed_address(table, low - 1, 0) == indexed_address(table, low, 0) &&
           read_fde(table, indexed_address(table, low, 1) - table->section.address, &fde) &&
           !fde.size)
        low--;
    return indexed_address(table, low, 1) - table->section.address;
}

static u64 find_without_index(FdeTable *table, u64 address)
{
    if (!table->ranges) {
        table->ranges = range_index_new();
        Entry entry;
        Fde fde;
        for (u64 at = 0; at < RANGE_NONE && read_entry(table, at, &entry); at = entry.end)
            /* Linkers move discarded code to 0. */
            if (read_fde(table, at, &fde) && (fde.start || !table->is_for_debugger))
                range_index_add(table->ranges, fde.start, fde.start + fde.size, (u32)at);
        range_index_seal(table->ranges);
    }
    return range_index_find(table->ranges, address);
}

bool fde_table_find(FdeTable *table, u64 address, Fde *fde)
{
    const u64 offset =
        table->index.size ? find_by_index(table, address) : find_without_index(table, address);
    return read_fde(table, offset, fde) && address - fde->start < fde->size;
}

u64 eh_frame_address(const ElfFile *file, Bytes header, u64 header_address)
{
    Cursor in = cursor_over(header, file->swap);
    const u8 version = cursor_u8(&in), encoding = cursor_u8(&in);
    cursor_skip(&in, 2); /* the encodings of its table */
    const Section section = section_of(file, header, header_address);
    const u64 address = read_pointer(&section, &in, encoding);
    return version == 1 && !in.overrun ? address : 0;
}
