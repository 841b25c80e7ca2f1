#include "system/btf.h"

#include <linux/btf.h>

BtfReader btf_reader(Bytes btf)
{
    struct btf_header header = {0};
    if (btf.size >= sizeof header)
        memcpy(&header, btf.data, sizeof header);
    return (BtfReader){
        .types = cursor_over(
            bytes_slice(btf, (u64)header.hdr_len + header.type_off, header.type_len), false),
        .names = bytes_slice(btf, (u64)header.hdr_len + header.str_off, header.str_len)};
}

bool btf_next_type(BtfReader *reader, BtfType *type)
{
    static const struct {
        u8 once, for_each_member;
    } sizes[] = {
        [BTF_KIND_INT] = {4, 0},    [BTF_KIND_ARRAY] = {12, 0},   [BTF_KIND_STRUCT] = {0, 12},
        [BTF_KIND_UNION] = {0, 12}, [BTF_KIND_ENUM] = {0, 8},     [BTF_KIND_FUNC_PROTO] = {0, 8},
        [BTF_KIND_VAR] = {4, 0},    [BTF_KIND_DATASEC] = {0, 12}, [BTF_DECL_TAG] = {4, 0},
        [BTF_ENUM64] = {0, 12},
    };
    Cursor *types = &reader->types;
    const u32 name = cursor_u32(types), info = cursor_u32(types);
    cursor_u32(types); /* its size */
    *type =
        (BtfType){.kind = BTF_INFO_KIND(info), .name = name, .member_count = BTF_INFO_VLEN(info)};
    if (type->kind >= G_N_ELEMENTS(sizes))
        return false;
    type->details =
        cursor_split(types, sizes[type->kind].once +
                                (u64)sizes[type->kind].for_each_member * type->member_count);
    return !types->overrun;
}

const char *btf_name(const BtfReader *reader, u32 offset)
{
    Cursor names = cursor_over(reader->names, false);
    cursor_skip(&names, offset);
    const char *name = cursor_string(&names);
    return names.overrun ? NULL : name;
}
