#include "symbols/types/pointer_field.h"

static PointerField either(PointerField a, PointerField b)
{
    if (!a.found || !b.found)
        return a.found ? a : b;
    const bool agree =
        a.found == POINTERS_AGREE && b.found == POINTERS_AGREE &&
        (a.target && b.target ? layout_equal(a.target, b.target) : a.target == b.target);
    return agree ? a : (PointerField){.found = POINTERS_DIFFER};
}

PointerField pointer_field_at(TypeReader *reader, const TypeLayout *type, u64 offset)
{
    PointerField field = {0};
    if (type->kind == TYPE_ARRAY)
        return pointer_field_at(reader, type->element, offset % type->element->size);
    if (type->kind == TYPE_POINTER && !offset)
        field = (PointerField){.found = POINTERS_AGREE, .target = type_reader_target(reader, type)};
    FOR_EACH_MEMBER(member, type)
    if (type_member_covers(member, offset))
        field = either(field, pointer_field_at(reader, member->type, offset - member->offset));
    if (type->has_untyped_buffer && field.found)
        field.target = type_reader_target(reader, type);
    return field;
}
