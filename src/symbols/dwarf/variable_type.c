#include "symbols/dwarf/variable_type.h"

#include "base/text.h"

enum { DEEPEST_TYPE = 32, LONGEST_MEMBER_LIST = 200 };

bool type_of(Dwarf_Die *entry, Dwarf_Die *type)
{
    return die_follow(entry, DW_AT_type, type) && dwarf_peel_type(type, type) == 0;
}

bool type_is_pointer(Dwarf_Die *type)
{
    const int tag = dwarf_tag(type);
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type;
}

u64 type_size(Dwarf_Die *type)
{
    Dwarf_Word size;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

bool type_is_signed(Dwarf_Die *type)
{
    Dwarf_Die base = *type;
    if (dwarf_tag(type) == DW_TAG_enumeration_type)
        type_of(type, &base);
    const u32 encoding = die_number(&base, DW_AT_encoding);
    return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static void write_name(Dwarf_Die *user, unsigned depth, GString *out)
{
    Dwarf_Die type;
    if (depth == DEEPEST_TYPE || !die_follow(user, DW_AT_type, &type))
        return text_add(out, "void");
    const int tag = dwarf_tag(&type);
    const char *name = die_string(&type, DW_AT_name);
    text_add(out, tag == DW_TAG_structure_type     ? "struct "
                  : tag == DW_TAG_union_type       ? "union "
                  : tag == DW_TAG_enumeration_type ? "enum "
                                                   : "");
    if (name)
        return text_untrusted(out, name);
    if (tag == DW_TAG_subroutine_type)
        return text_add(out, "function");
    if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
        tag == DW_TAG_enumeration_type || tag == DW_TAG_class_type)
        return text_add(out, "{...}");
    write_name(&type, depth + 1, out);
    text_add(out, tag == DW_TAG_pointer_type ? "*"
                  : type_is_pointer(&type)   ? "&"
                  : tag == DW_TAG_array_type ? "[]"
                                             : "");
}

void type_write_name(Dwarf_Die *variable, GString *out)
{
    write_name(variable, 0, out);
}

/* False if the offset is computed at run time, as a virtual base's is. */
static bool member_offset(Dwarf_Die *member, u64 *offset)
{
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t count;
    *offset = 0;
    if (!dwarf_attr(member, DW_AT_data_member_location, &location))
        return true;
    if (dwarf_getlocation(&location, &operations, &count) != 0 || count != 1 ||
        operations->atom != DW_OP_plus_uconst)
        return false;
    *offset = operations->number;
    return true;
}

static bool is_big_endian(Dwarf_Die *entry)
{
    const char *identity = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(entry->cu)), NULL);
    return identity && identity[EI_DATA] == ELFDATA2MSB;
}

static void narrow_to_bits(TypePart *part, Dwarf_Die *member)
{
    const u64 size = type_size(&part->type);
    part->bit_count = die_number(member, DW_AT_bit_size);
    if (!part->bit_count || !size || size > sizeof(u64))
        return;
    const u32 bit = dwarf_hasattr(member, DW_AT_bit_offset)
                        ? (u32)(8 * size) - die_number(member, DW_AT_bit_offset) - part->bit_count
                        : die_number(member, DW_AT_data_bit_offset);
    part->offset += bit / (8 * size) * size;
    part->bit_offset = (u32)(bit % (8 * size));
    if (!dwarf_hasattr(member, DW_AT_bit_offset) && is_big_endian(member))
        part->bit_offset = (u32)(8 * size) - part->bit_offset - part->bit_count;
}

bool part_of_member(Dwarf_Die *member, TypePart *part)
{
    const int tag = dwarf_tag(member);
    *part = (TypePart){0};
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(member, DW_AT_declaration) || !member_offset(member, &part->offset) ||
        !type_of(member, &part->type))
        return false;
    narrow_to_bits(part, member);
    return true;
}

static bool find_member(TypePart *part, const char *name, GString *others, unsigned depth)
{
    FOR_EACH_CHILD(member, &part->type) {
        TypePart inner;
        if (!part_of_member(member, &inner))
            continue;
        inner.offset += part->offset;
        const char *own = die_string(member, DW_AT_name);
        if (own ? str_equal(own, name)
                : depth < DEEPEST_TYPE && find_member(&inner, name, others, depth + 1)) {
            *part = inner;
            return true;
        }
        if (own && others->len < LONGEST_MEMBER_LIST)
            g_string_append_printf(others, "%s%s%s", others->len ? ", " : "", own,
                                   others->len + strlen(own) + 2 < LONGEST_MEMBER_LIST ? ""
                                                                                       : " ...");
    }
    return false;
}

bool part_enter_member(TypePart *part, const char *name, GString *others)
{
    return find_member(part, name, others, 0);
}

bool part_enter_element(TypePart *part, u64 index)
{
    Dwarf_Die element;
    if (dwarf_tag(&part->type) != DW_TAG_array_type || !type_of(&part->type, &element))
        return false;
    u64 stride = type_size(&element);
    u32 dimensions = 0;
    FOR_EACH_CHILD(range, &part->type)
        if (dimensions++ > part->dimension)
            stride *=
                die_number(range, DW_AT_count) ?: (u64)die_number(range, DW_AT_upper_bound) + 1;
    part->offset += index * stride;
    if (++part->dimension >= dimensions)
        *part = (TypePart){.type = element, .offset = part->offset};
    return true;
}

/* The members of std::atomic, pthread_mutex_t and Rust's tuples mean nothing to users. */
static bool is_reserved(const char *name)
{
    return name[0] == '_' && (name[1] == '_' || g_ascii_isupper(name[1]));
}

/* Enters the member that holds the byte at `part->offset`. False unless exactly one member does. */
static bool enter_member_at(TypePart *part, const char **name)
{
    TypePart found = {0};
    unsigned count = 0;
    FOR_EACH_CHILD(member, &part->type) {
        TypePart inner;
        if (!part_of_member(member, &inner))
            continue;
        const u64 size = type_size(&inner.type), at = part->offset - inner.offset;
        const bool is_empty_base = dwarf_tag(member) == DW_TAG_inheritance && size == 1;
        if (at >= size || is_empty_base ||
            (inner.bit_count &&
             (at < inner.bit_offset / 8 || 8 * at >= inner.bit_offset + inner.bit_count)))
            continue;
        found = (TypePart){.type = inner.type, .offset = at};
        *name = die_string(member, DW_AT_name);
        count++;
    }
    *part = found;
    return count == 1;
}

static bool enter_element_at(TypePart *part, u64 *index)
{
    TypePart second = *part;
    second.offset = 0;
    if (!part_enter_element(&second, 1) || !second.offset)
        return false;
    *index = part->offset / second.offset;
    second.offset = part->offset % second.offset;
    *part = second;
    return true;
}

void type_write_path(Dwarf_Die *type, u64 offset, GString *path, GString *exact_path)
{
    TypePart part = {.type = *type, .offset = offset};
    for (unsigned depth = 0; depth < DEEPEST_TYPE; depth++) {
        const char *name = NULL;
        u64 index;
        if (enter_element_at(&part, &index)) {
            text_add(path, "[]");
            g_string_append_printf(exact_path, "[%" PRIu64 "]", index);
        } else if (!enter_member_at(&part, &name)) {
            return;
        } else if (name && !is_reserved(name)) {
            text_untrusted(g_string_append_c(path, '.'), name);
            text_untrusted(g_string_append_c(exact_path, '.'), name);
        }
    }
}
