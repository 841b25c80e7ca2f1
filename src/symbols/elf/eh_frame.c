#include "symbols/elf/eh_frame.h"

#include <dwarf.h>

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

/* A section's bytes and load address, for decoding pc-relative pointers. */
typedef struct {
    const ElfFile *file;
    const u8 *section;
    u64 address;
} Section;

static u64 read_number(const Section *section, Cursor *in, u8 encoding)
{
    static const u8 sizes[] = {[DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    const u8 format = encoding & FORMAT_MASK & ~DW_EH_PE_signed;
    const size_t size = format == DW_EH_PE_absptr      ? elf_file_word_size(section->file)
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
    return encoding & DW_EH_PE_pcrel ? here + number : number;
}

/* The pointer encoding that a CIE's FDEs use. */
static u8 address_encoding(const Section *section, Cursor cie)
{
    cursor_skip(&cie, 2 * sizeof(u32)); /* its length and CIE id */
    const u8 version = cursor_u8(&cie);
    const char *augmentation = cursor_string(&cie);
    cursor_leb128(&cie); /* the code and data alignment factors */
    cursor_leb128(&cie);
    version == 1 ? cursor_u8(&cie) : cursor_leb128(&cie); /* the return register */
    for (const char *letter = augmentation; *letter && !cie.overrun; letter++) {
        if (*letter == 'R')
            return cursor_u8(&cie);
        if (*letter == 'z')
            cursor_leb128(&cie);
        else if (*letter == 'L')
            cursor_u8(&cie);
        else if (*letter == 'P')
            read_number(section, &cie, cursor_u8(&cie));
    }
    return cie.overrun ? DW_EH_PE_omit : DW_EH_PE_absptr;
}

GArray *eh_frame_functions(const ElfFile *file)
{
    GArray *functions = ARRAY_OF(FileRange);
    ElfSection *found = elf_file_section(file, ".eh_frame");
    const Bytes all = elf_section_read(file, found);
    const Section section = {
        .file = file, .section = all.data, .address = found ? found->header.sh_addr : 0};
    u64 last_cie = UINT64_MAX;
    u8 encoding = DW_EH_PE_omit;
    Cursor rest = cursor_over(all, file->swap);
    for (u32 length; (length = cursor_u32(&rest));) {
        const u64 position = (u64)(rest.at - all.data);
        Cursor entry = cursor_split(&rest, length);
        const u32 back_to_cie = cursor_u32(&entry);
        if (!back_to_cie)
            continue;
        if (position - back_to_cie != last_cie) {
            last_cie = position - back_to_cie;
            encoding = address_encoding(
                &section, cursor_over(bytes_slice(all, last_cie, all.size - last_cie), file->swap));
        }
        const u64 address = read_pointer(&section, &entry, encoding);
        const u64 size = read_number(&section, &entry, encoding);
        u64 start;
        if (!entry.overrun && size && elf_file_offset_of(file, address, &start))
            ARRAY_ADD(FileRange, functions, .start = start, .end = start + size);
    }
    file_ranges_sort(functions);
    return functions;
}

u64 eh_frame_address(const ElfFile *file, Bytes header, u64 header_address)
{
    Cursor in = cursor_over(header, file->swap);
    const u8 version = cursor_u8(&in), encoding = cursor_u8(&in);
    cursor_skip(&in, 2); /* the encodings of its table */
    const u64 address = read_pointer(
        &(Section){.file = file, .section = header.data, .address = header_address}, &in, encoding);
    return version == 1 && !in.overrun ? address : 0;
}
