#include "symbols/types/type_layout.h"

#include "base/text.h"

enum { MOST_ALTERNATIVES = 3 };

Fit type_member_fit(const TypeMember *member, u64 offset, u32 size)
{
    /* Code may load a whole word for any of the bit-fields in it. */
    if (member->bit_count && size <= sizeof(u64) && member->offset - offset < size)
        return FIT_PARTLY;
    if (!type_member_covers(member, offset))
        return FIT_NONE;
    return member->bit_count || member->type->kind == TYPE_INCOMPLETE
               ? FIT_PARTLY
               : layout_fit(member->type, offset - member->offset, size);
}

Fit layout_fit(const TypeLayout *type, u64 offset, u32 size)
{
    if (type->kind == TYPE_ARRAY)
        return layout_fit(type->element, offset % type->element->size, size);
    if (layout_is_scalar(type) && offset < type->size)
        return !offset && size == type->size ? FIT_EXACTLY : FIT_PARTLY;
    Fit best = FIT_NONE;
    FOR_EACH_MEMBER(member, type)
    {
        const Fit fit = type_member_fit(member, offset, size);
        best = MAX(best, fit);
    }
    return best;
}

bool layout_holds(const TypeLayout *type, u64 offset, const TypeLayout *inner)
{
    if (!offset && layout_equal(type, inner))
        return true;
    if (type->kind == TYPE_ARRAY)
        return (offset < type->size || type->is_open_ended) &&
               layout_holds(type->element, offset % type->element->size, inner);
    FOR_EACH_MEMBER(member, type)
    if (type_member_covers(member, offset) &&
        layout_holds(member->type, offset - member->offset, inner))
        return true;
    return false;
}

bool layout_find_array(const TypeLayout *type, u64 offset, u64 stride, InnerArray *array)
{
    if (type->kind == TYPE_ARRAY) {
        const u64 size = type->element->size;
        *array = (InnerArray){.element_size = size};
        if (stride % size == 0)
            return stride < type->size || type->is_open_ended;
        if (!layout_find_array(type->element, offset % size, stride, array))
            return false;
        array->start += offset - offset % size;
        return true;
    }
    FOR_EACH_MEMBER(member, type)
    {
        if (type_member_covers(member, offset) &&
            layout_find_array(member->type, offset - member->offset, stride, array)) {
            array->start += member->offset;
            return true;
        }
    }
    return false;
}

static void write_path(const TypeLayout *type, u64 offset, u32 size, bool has_name, GString *out);

static void write_member(const TypeMember *member, u64 offset, u32 size, bool has_name,
                         GString *out)
{
    if (member->name)
        g_string_append_printf(out, "%s%s", has_name ? "." : "", member->name);
    write_path(member->type, offset - member->offset, size, has_name || member->name, out);
}

/* `has_name` says whether what is written so far ends in one. */
static void write_path(const TypeLayout *type, u64 offset, u32 size, bool has_name, GString *out)
{
    if (type->kind == TYPE_ARRAY) {
        text_add(out, "[]");
        return write_path(type->element, offset % type->element->size, size, true, out);
    }
    const Fit best = layout_fit(type, offset, size);
    const TypeMember *found[MOST_ALTERNATIVES + 1];
    unsigned count = 0;
    FOR_EACH_MEMBER(member, type)
    if (best && count <= MOST_ALTERNATIVES && type_member_fit(member, offset, size) == best)
        found[count++] = member;
    if (count == 1)
        write_member(found[0], offset, size, has_name, out);
    if (count <= 1)
        return;
    text_add(out, has_name ? ".{" : "{");
    for (unsigned i = 0; i < count; i++) {
        if (i < MOST_ALTERNATIVES)
            write_member(found[i], offset, size, false, out);
        else
            text_add(out, "...");
        text_char(out, i + 1 < count ? '|' : '}');
    }
}

void layout_write_field(const TypeLayout *type, u64 offset, u32 size, GString *out)
{
    write_path(type, offset, size, false, out);
}

static bool is_name_at(const char *name, const char *typed)
{
    const size_t length = strlen(typed);
    return strncmp(name, typed, length) == 0 &&
           (!name[length] || (name[length] == '<' && g_str_has_suffix(name, ">")));
}

bool layout_is_called(const TypeLayout *type, const char *typed)
{
    if (is_name_at(type->name, typed))
        return true;
    for (const char *at = type->name; type->kind == TYPE_RECORD && *at && *at != '<'; at++)
        if ((*at == ' ' || *at == ':') && is_name_at(at + 1, typed))
            return true;
    return false;
}
