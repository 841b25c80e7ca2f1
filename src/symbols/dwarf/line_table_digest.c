#include "symbols/dwarf/line_table_digest.h"

#include "symbols/dwarf/form.h"

#include <dwarf.h>

enum { SOURCE_DIGEST_SIZE = 16 };

/* A directory table or file table starts with the format of its entries. */
static Bytes read_table_list(Cursor *in, size_t offset_size, u64 wanted)
{
    const u8 fields = cursor_u8(in);
    const Cursor formats = *in;
    for (u32 i = 0; i < 2U * fields; i++)
        cursor_leb128(in);
    const u64 claimed = cursor_leb128(in), count = MIN(claimed, cursor_left(in));
    for (u64 number = 0; fields && number < count && !in->overrun; number++) {
        Cursor format = formats;
        for (u32 i = 0; i < fields; i++) {
            const u64 content = cursor_leb128(&format), form = cursor_leb128(&format);
            if (number == wanted && content == DW_LNCT_MD5 && form == DW_FORM_data16)
                return cursor_bytes(in, SOURCE_DIGEST_SIZE);
            form_skip(in, form, (FormSizes){.offset_size = (u8)offset_size});
        }
    }
    return (Bytes){0};
}

Bytes line_table_digest(Cursor table, u64 file)
{
    enum { SIZES_OF_ADDRESSES = 2, PARAMETERS_BEFORE_OPCODE_BASE = 5 };
    const size_t offset_size = cursor_u32(&table) == UINT32_MAX ? sizeof(u64) : sizeof(u32);
    cursor_skip(&table, offset_size == sizeof(u64) ? sizeof(u64) : 0);
    if (cursor_u16(&table) != 5)
        return (Bytes){0};
    cursor_skip(&table, SIZES_OF_ADDRESSES);
    Cursor header = cursor_split(&table, cursor_unsigned(&table, offset_size));
    cursor_skip(&header, PARAMETERS_BEFORE_OPCODE_BASE);
    const u8 opcode_base = cursor_u8(&header);
    cursor_skip(&header, opcode_base ? opcode_base - 1U : 0);
    read_table_list(&header, offset_size, UINT64_MAX);
    return read_table_list(&header, offset_size, file);
}
