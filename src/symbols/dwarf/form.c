#include "symbols/dwarf/form.h"

#include <dwarf.h>

int form_size(u64 form, FormSizes sizes)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return sizes.address_size;
    case DW_FORM_ref_addr:
        return sizes.version == 2 ? sizes.address_size : sizes.offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return sizes.offset_size;
    default:
        return FORM_SIZE_VARIES;
    }
}

void form_skip(Cursor *in, u64 form, FormSizes sizes)
{
    switch (form == DW_FORM_indirect ? (form = cursor_leb128(in)) : form) {
    case DW_FORM_string:
        cursor_string(in);
        break;
    case DW_FORM_block1:
        return cursor_skip(in, cursor_u8(in));
    case DW_FORM_block2:
        return cursor_skip(in, cursor_u16(in));
    case DW_FORM_block4:
        return cursor_skip(in, cursor_u32(in));
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return cursor_skip(in, cursor_leb128(in));
    case DW_FORM_sdata:
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        cursor_leb128(in);
        break;
    default:
        return cursor_skip(in, (u64)form_size(form, sizes));
    }
}
